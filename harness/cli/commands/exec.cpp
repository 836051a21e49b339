#include "cli/commands/all.hpp"
#include "cli/config/server_flags.hpp"
#include "cli/output/console.hpp"
#include "formats/pairs.hpp"
#include "integrations/cpp/mayfly/database.hpp"
#include "os/interruptibly.hpp"
#include "os/process/foreground.hpp"
#include "postgres/access.hpp"

namespace mayfly::cli {
namespace {

Database lease(const std::string& api) {
  try {
    return interruptibly([api] { return Database(api); });
  } catch (const std::runtime_error& error) {
    const std::string_view message = error.what();
    constexpr std::string_view prefix = "mayfly: ";
    throw Error("{}", message.substr(message.starts_with(prefix) ? prefix.size() : 0));
  }
}

int run_in_fresh_database(Launch launch, const std::string& api) {
  Environment& environment = launch.environment;
  Database database = lease(api);
  Environment patterns;
  if (environment.contains(postgres::templates_variable)) {
    patterns = formats::unpack_pairs(environment[postgres::templates_variable]);
  }
  const postgres::Endpoint endpoint{database.host(), database.port(), database.user(),
                                    database.password(), database.name()};
  for (const auto& [name, value] : postgres::client_variables(endpoint, patterns))
    environment[name] = value;

  const int status = run_command(std::move(launch)).status.code;
  interruptibly([held = std::move(database)]() mutable { const Database last(std::move(held)); });
  return status;
}

int exec(const ServerFlags& flags, bool fresh, const std::vector<std::string>& words) {
  const ChosenServer server = flags.choose();
  Launch launch{.arguments = words, .environment = server.environment};
  if (words.empty()) launch.arguments = {"psql"};
  return fresh ? run_in_fresh_database(launch, server.api()) : run_command(launch).status.code;
}

}  // namespace

Command exec_subcommand() {
  const ServerFlags flags;
  const auto fresh = std::make_shared<bool>();
  std::vector<Option> options = flags.options();
  options.push_back(switch_option("fresh", "Give COMMAND a database of its own", fresh));
  return {.name = "exec",
          .operands = "[-- COMMAND...]",
          .summary = "Run COMMAND (or psql) against a started server, or the enclosing run",
          .options = std::move(options),
          .run = [=](const auto& words) { return exec(flags, *fresh, words); },
          .wraps_command = true};
}

}  // namespace mayfly::cli
