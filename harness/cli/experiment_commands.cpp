#include "cli/commands.hpp"

namespace mayfly {

std::vector<Command> experiment_subcommands() {
  return {};
}

}  // namespace mayfly
