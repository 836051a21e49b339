#include "cli/commands/all.hpp"

namespace mayfly::cli {

std::vector<Command> all_commands() {
  std::vector<Command> commands{run_subcommand()};
  for (const auto& group :
       {experiment_subcommands(), service_subcommands(), snapshot_subcommands()}) {
    commands.insert(commands.end(), group.begin(), group.end());
  }
  commands.push_back(install_subcommand());
  return commands;
}

}  // namespace mayfly::cli
