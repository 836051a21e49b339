#pragma once

#include "cli/parser/command.hpp"

namespace mayfly::cli {

/// In the order of the help.
std::vector<Command> all_commands();

Command run_subcommand();
Command install_subcommand();
Command reset_subcommand();
Command save_subcommand();

/// bench, compare and report.
std::vector<Command> experiment_subcommands();

/// start, exec, env, status and stop.
std::vector<Command> service_subcommands();

/// fixtures and cache.
std::vector<Command> snapshot_subcommands();

}  // namespace mayfly::cli
