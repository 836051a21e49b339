#pragma once

#include "cli/parser/command.hpp"

namespace mayfly::cli {

/// In the order of the help.
std::vector<Command> all_commands();

Command run_subcommand();
Command start_subcommand();
Command exec_subcommand();
Command env_subcommand();
Command status_subcommand();
Command logs_subcommand();
Command stop_subcommand();
Command reset_subcommand();
Command save_subcommand();
Command fixtures_subcommand();
Command cache_subcommand();
Command install_subcommand();
Command doctor_subcommand();
Command generate_subcommand();

/// profile, compare, bench and report.
std::vector<Command> experiment_subcommands();

}  // namespace mayfly::cli
