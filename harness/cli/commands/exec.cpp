#include "base/strings.hpp"
#include "cli/commands/all.hpp"
#include "cli/commands/reset_flags.hpp"
#include "cli/config/client_variables.hpp"
#include "cli/config/server_flags.hpp"
#include "cli/output/console.hpp"
#include "formats/pairs.hpp"
#include "integrations/cpp/mayfly/database.hpp"
#include "os/interruptibly.hpp"
#include "os/process/foreground.hpp"
#include "postgres/access.hpp"

namespace mayfly::cli {
namespace {

int run_in_fresh_database(Launch launch, const std::string& api, bool keep_on_failure) {
  Environment& environment = launch.environment;
  Database database = call_api([api] { return Database(api); });
  Environment patterns;
  if (environment.contains(postgres::templates_variable)) {
    patterns = formats::unpack_pairs(environment[postgres::templates_variable]);
  }
  const postgres::Endpoint endpoint{database.host(), database.port(), database.user(),
                                    database.password(), database.name()};
  for (const auto& [name, value] : postgres::client_variables(endpoint, patterns))
    environment[name] = value;

  const std::string label = fs::path(launch.arguments.front()).filename();
  const CommandResult result = run_command(std::move(launch));
  // A command that the user interrupted has not failed.
  if (keep_on_failure && !result.status.ok() && result.signal == 0) {
    try {
      const std::string how =
          call_api([held = std::move(database), label]() mutable { return held.keep(label); });
      if (!how.empty()) print_message(fmt::format("{} failed, and {}", shell_quote(label), how));
    } catch (const Error& error) {
      print_message(fmt::format("its database could not be kept: {}", error.what()));
    }
  } else {
    interruptibly([held = std::move(database)]() mutable { const Database last(std::move(held)); });
  }
  return result.status.code;
}

struct ExecOptions {
  ServerFlags server;
  bool fresh = false;
  bool keep_on_failure = false;
};

int exec(const ExecOptions& options, const std::vector<std::string>& words) {
  const ChosenServer server = options.server.choose();
  Launch launch{.arguments = words, .environment = server.environment};
  if (words.empty()) launch.arguments = {"psql"};
  if (!options.fresh) return run_command(launch).status.code;
  return run_in_fresh_database(
      launch, server.api(), options.keep_on_failure || server.environment.contains(keep_variable));
}

}  // namespace

Command exec_subcommand() {
  const auto given = std::make_shared<ExecOptions>();
  std::vector<Option> options = given->server.options();
  options.push_back(
      switch_option("fresh", "Give COMMAND a database of its own", {given, &given->fresh}));
  options.push_back(switch_option(
      "keep-on-failure",
      "With --fresh: keep the database if COMMAND fails (default: as the server was started)",
      {given, &given->keep_on_failure}));
  return {.name = "exec",
          .operands = "[-- COMMAND...]",
          .summary = "Run COMMAND (or psql) against a started server, or the enclosing run",
          .options = std::move(options),
          .run = [=](const auto& words) { return exec(*given, words); },
          .wraps_command = true};
}

}  // namespace mayfly::cli
