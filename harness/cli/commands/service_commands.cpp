#include "cli/commands/service_commands.hpp"

#include "cli/commands/all.hpp"

namespace mayfly::cli {

std::vector<Command> service_subcommands() {
  return {start_subcommand(), exec_subcommand(), env_subcommand(),    status_subcommand(),
          stop_subcommand(),  logs_subcommand(), doctor_subcommand(), generate_subcommand()};
}

}  // namespace mayfly::cli
