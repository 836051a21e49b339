#pragma once

#include "cli/command.hpp"

namespace mayfly {

/// mayfly(1), in roff.
std::string manual_page(const std::vector<Command>& commands);

std::string bash_completion(const std::vector<Command>& commands);
std::string zsh_completion(const std::vector<Command>& commands);
std::string fish_completion(const std::vector<Command>& commands);

}  // namespace mayfly
