#pragma once

#include "cli/command.hpp"

namespace mayfly {

/// The text of `mayfly --help`.
std::string overview(const std::vector<Command>& commands);

/// The text of `mayfly COMMAND --help`.
std::string command_help(const Command& command);

/// "-c, --set NAME=VALUE".
std::string option_synopsis(const Option& option);

}  // namespace mayfly
