#include "cli/commands/all.hpp"
#include "cli/config/client_variables.hpp"
#include "cli/config/server_flags.hpp"
#include "cli/output/console.hpp"
#include "os/file_follower.hpp"
#include "os/signals.hpp"

namespace mayfly::cli {
namespace {

/// The server is not kept awake by this, so a forgotten --follow does not defeat an idle timeout.
fs::path find_log(const ServerFlags& flags) {
  flags.allow_stale();
  const ChosenServer server = flags.choose();
  if (server.environment.contains(log_variable)) return server.environment.at(log_variable);
  throw Error(
      "the log of the enclosing server cannot be reached from here; start it with --log FILE");
}

int logs(const ServerFlags& flags, bool follow) {
  GrowingFile log(find_log(flags));
  for (;;) {
    const bool is_last = !follow || log.is_deleted();
    log.read_new(print_result);
    if (is_last) return 0;
    wait_for({}, Seconds(0.05));
  }
}

}  // namespace

Command logs_subcommand() {
  const ServerFlags flags;
  const auto follow = std::make_shared<bool>();
  Option follow_option = switch_option("follow", "Go on printing until the server ends", follow);
  follow_option.letter = 'f';
  return {.name = "logs",
          .summary = "Print the log of a started server, or of the enclosing run",
          .options = {flags.options().front(), follow_option},
          .run = [=](const auto&) { return logs(flags, *follow); }};
}

}  // namespace mayfly::cli
