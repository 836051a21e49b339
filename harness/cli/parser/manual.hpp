#pragma once

#include "cli/parser/command.hpp"

namespace mayfly::cli {

/// mayfly(1), in roff.
std::string manual_page(const std::vector<Command>& commands);

std::string bash_completion(const std::vector<Command>& commands);
std::string zsh_completion(const std::vector<Command>& commands);
std::string fish_completion(const std::vector<Command>& commands);

}  // namespace mayfly::cli
