#include "cli/commands/all.hpp"
#include "cli/config/server_flags.hpp"
#include "cli/output/console.hpp"

namespace mayfly::cli {
namespace {

int stop(const ServerFlags& flags, bool all) {
  if (all && flags.has_name()) throw Error("give either --all or --name");
  if (all) {
    for (const auto& service : service::list_services(print_message))
      service::stop_service(service, print_message);
  } else if (const auto service = flags.find()) {
    service::stop_service(*service, print_message);
  } else if (const auto others = flags.has_name() ? "" : ServerFlags::list_others();
             !others.empty()) {
    print_message("nothing was stopped, as this project has no server" + others);
  }
  return 0;
}

}  // namespace

Command stop_subcommand() {
  const ServerFlags flags;
  const auto all = std::make_shared<bool>();
  return {.name = "stop",
          .summary = "Stop a started server, if it is running, and remove everything",
          .options = {flags.name_option(),
                      switch_option("all", "Stop all of this user's servers", all)},
          .run = [=](const auto&) { return stop(flags, *all); }};
}

}  // namespace mayfly::cli
