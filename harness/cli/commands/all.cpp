#include "cli/commands/all.hpp"

namespace mayfly::cli {

std::vector<Command> all_commands() {
  std::vector<Command> commands{run_subcommand()};
  for (const auto& group :
       {experiment_subcommands(), service_subcommands(), snapshot_subcommands()}) {
    commands.insert(commands.end(), group.begin(), group.end());
  }
  commands.insert(commands.end(), {reset_subcommand(), save_subcommand(), install_subcommand()});
  return commands;
}

}  // namespace mayfly::cli
