#include "cli/commands.hpp"

namespace mayfly {

std::vector<Command> service_subcommands() {
  return {};
}

}  // namespace mayfly
