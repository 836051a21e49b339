#pragma once

#include "cli/parser/command.hpp"

namespace mayfly::cli {

Command start_subcommand();
Command exec_subcommand();
Command env_subcommand();
Command status_subcommand();
Command stop_subcommand();
Command logs_subcommand();
Command doctor_subcommand();
Command generate_subcommand();

}  // namespace mayfly::cli
