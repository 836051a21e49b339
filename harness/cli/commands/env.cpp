#include "cli/commands/all.hpp"
#include "cli/config/server_flags.hpp"

namespace mayfly::cli {

Command env_subcommand() {
  const ServerFlags flags;
  const auto format = std::make_shared<VariableFormat>();
  return {.name = "env",
          .summary = "Print the variables of a started server",
          .options = {flags.name_option(), format_option(format), flags.stale_option()},
          .run = [=](const auto&) {
            const service::Service service = flags.ready();
            print_variables(service.record()->variables, service.record()->endpoint, *format);
            return 0;
          }};
}

}  // namespace mayfly::cli
