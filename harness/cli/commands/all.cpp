#include "cli/commands/all.hpp"

namespace mayfly::cli {

std::vector<Command> all_commands() {
  std::vector<Command> commands{run_subcommand(),  start_subcommand(),  exec_subcommand(),
                                env_subcommand(),  status_subcommand(), logs_subcommand(),
                                stop_subcommand(), reset_subcommand(),  save_subcommand()};
  for (const auto& group : {experiment_subcommands(), snapshot_subcommands()}) {
    commands.insert(commands.end(), group.begin(), group.end());
  }
  commands.insert(commands.end(),
                  {install_subcommand(), doctor_subcommand(), generate_subcommand()});
  return commands;
}

}  // namespace mayfly::cli
