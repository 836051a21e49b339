#pragma once

#include "cli/command.hpp"

namespace mayfly {

Command run_subcommand();

/// bench, compare and report.
std::vector<Command> experiment_subcommands();

/// start, exec, env, status and stop.
std::vector<Command> service_subcommands();

/// fixtures and cache.
std::vector<Command> snapshot_subcommands();

}  // namespace mayfly
