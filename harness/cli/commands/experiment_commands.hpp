#pragma once

#include "cli/commands/experiment_flags.hpp"

namespace mayfly::cli {

Command profile_subcommand();
Command compare_subcommand();
Command bench_subcommand();
Command report_subcommand();

/// Runs the experiment of `compare` or `bench`, writes its reports and returns the exit status.
/// `command` is what the advice shows after `mayfly run`.
int conduct_experiment(ExperimentFlags& flags, const Config& config,
                       const bench::Workload& workload, const std::vector<std::string>& command);

}  // namespace mayfly::cli
