#pragma once

#include <cstdint>
#include <istream>
#include <string_view>

#include "results/result.hpp"

// Reads what pgbench 13 to 18 writes. Whatever is not understood is an Error, never a zero.

namespace mayfly::bench {

struct PgbenchSummary {
  std::uint64_t transactions = 0;
  double tps = 0;  ///< Without the time spent connecting.
};

/// Throws also if any transaction failed or was left out.
PgbenchSummary parse_pgbench_summary(std::string_view output);

/// The table that -r adds, without the `\set` lines.
std::vector<results::StatementTime> parse_pgbench_statements(std::string_view output);

/// Adds the microseconds of each transaction in a log of -l. pgbench logs 0 where the answer was
/// there before it waited, as it often is with more threads than processors; such a transaction
/// gets the time since its client's last one.
void read_pgbench_log(std::istream& log, std::vector<std::uint64_t>& microseconds);

/// By the nearest rank; nothing where there are no times.
std::optional<results::Latency> percentiles(std::vector<std::uint64_t> microseconds);

}  // namespace mayfly::bench
