#pragma once

#include <memory>
#include <string>
#include <vector>

#include "bench/pgbench.hpp"
#include "os/process/process.hpp"
#include "sandbox/options.hpp"

namespace mayfly::bench {

/// Where one trial runs. What an unqualified name finds or makes there is the trial's own.
struct Target {
  postgres::ConnectionKeywords keywords;
  Environment environment;  ///< For the user's command.
  std::uint64_t sequence_cache = 1;
};

/// What is timed. The SQL of the built-in ones suits any server from 9.5 on.
class Workload {
 public:
  virtual ~Workload() = default;

  [[nodiscard]] virtual results::WorkloadFacts facts() const = 0;

  /// Statements that make its tables, alike for every variant. They become part of the snapshot.
  [[nodiscard]] virtual std::vector<std::string> seed() const { return {}; }

  /// Not timed.
  virtual void prepare(const Target& /*target*/) const {}

  /// Fills in the run time and the counts, and the `details` if they are wanted.
  virtual results::Trial run(const Target& target, results::Details* details) const = 0;

  /// Not timed. Throws an Error if the database is not as the run should have left it.
  virtual void check(const Target& /*target*/, results::Trial& /*trial*/) const {}
};

std::unique_ptr<Workload> tpcb_workload(const PgbenchOptions& options);

/// `with_tables` offers pgbench's own tables, which the script gets if it names one.
std::unique_ptr<Workload> script_workload(const PgbenchOptions& options, const fs::path& script,
                                          bool with_tables);

std::unique_ptr<Workload> nextval_workload(const PgbenchOptions& options);
std::unique_ptr<Workload> serial_insert_workload(std::uint64_t rows);

/// The user's command ended badly. Its output has been shown.
class CommandFailed : public Error {
 public:
  explicit CommandFailed(const ExitStatus& status)
      : Error("the command {}", status.describe()), exit_status_(status.code) {}

  [[nodiscard]] int exit_status() const { return exit_status_; }

 private:
  int exit_status_;
};

/// The command has no input. Its output goes to `notify` if it fails or is interrupted.
std::unique_ptr<Workload> command_workload(std::vector<std::string> words, Notify notify);

}  // namespace mayfly::bench
