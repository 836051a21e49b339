#include "cli/commands/all.hpp"

namespace mayfly::cli {

std::vector<Command> all_commands() {
  std::vector<Command> commands{run_subcommand(),  start_subcommand(),  exec_subcommand(),
                                env_subcommand(),  status_subcommand(), logs_subcommand(),
                                stop_subcommand(), reset_subcommand(),  save_subcommand()};
  for (auto& command : experiment_subcommands()) commands.push_back(std::move(command));
  commands.insert(commands.end(), {fixtures_subcommand(), cache_subcommand(), install_subcommand(),
                                   doctor_subcommand(), generate_subcommand()});
  return commands;
}

}  // namespace mayfly::cli
