#pragma once

#include "cli/parser/command.hpp"

namespace mayfly::cli {

/// The text of `mayfly --help`.
std::string overview(const std::vector<Command>& commands);

/// The text of `mayfly COMMAND --help`.
std::string command_help(const Command& command);

/// "-c, --set NAME=VALUE".
std::string option_synopsis(const Option& option);

}  // namespace mayfly::cli
