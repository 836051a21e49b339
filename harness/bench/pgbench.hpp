#pragma once

#include <cstdint>
#include <string>

#include "postgres/connection.hpp"
#include "results/result.hpp"
#include "sandbox/storage.hpp"

namespace mayfly::bench {

struct PgbenchOptions {
  std::string program;
  std::uint64_t clients = 10;
  std::uint64_t jobs = 1;
  std::uint64_t transactions = 1000;  ///< For each client.
  std::uint64_t scale = 1;
  std::string protocol = "simple";
  sandbox::StorageOptions log_storage;

  /// "10 clients x 1,000 transactions", and what else differs from the defaults but the scale.
  [[nodiscard]] std::string describe() const;
};

/// Runs `script`, or the built-in TPC-B if that is empty, and fills in the run time, the tps and
/// the transactions. pgbench measures nothing extra unless there are `details` to fill.
/// It gets the password through its environment.
results::Trial run_pgbench(const PgbenchOptions& options, const std::string& script,
                           const postgres::ConnectionKeywords& server, results::Details* details);

}  // namespace mayfly::bench
