#pragma once

#include <set>

#include "bench/experiment.hpp"
#include "cli/commands/report_files.hpp"
#include "cli/config/config.hpp"

namespace mayfly::cli {

/// The command line of `bench` or `compare`. Its options write to it, so it must outlive them.
struct ExperimentFlags {
  ConfigFlags server;
  ReportFiles reports;
  bench::Axes axes;  ///< Only those that were given.
  bench::Schedule schedule;
  std::uint64_t top_statements = 0;
  std::string workload = "tpcb";
  fs::path script;
  bench::PgbenchOptions pgbench;
  std::uint64_t rows = 40'000;
  std::string url;

  std::set<std::string> given;  ///< The names of the options that were used.
  /// `mayfly run` with the server options that were used, but for the password.
  std::vector<std::string> run_words{"mayfly", "run"};

  std::vector<Option> compare_options();
  std::vector<Option> bench_options();

  /// Throws an Error that ends with `reason` if one of these options was used.
  void refuse(const std::vector<std::string>& names, std::string_view reason) const;

 private:
  std::vector<Option> with_shared_options(std::vector<Option> options);
};

}  // namespace mayfly::cli
