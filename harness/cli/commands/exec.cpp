#include "cli/commands/service_commands.hpp"
#include "cli/output/console.hpp"
#include "formats/pairs.hpp"
#include "integrations/cpp/mayfly/database.hpp"
#include "os/interruptibly.hpp"
#include "os/process/foreground.hpp"
#include "postgres/access.hpp"
#include "service/registry.hpp"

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

int run_in_fresh_database(Launch launch) {
  Environment& environment = launch.environment;
  Database database = lease(environment["MAYFLY_API"]);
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

/// Nothing inside `mayfly run`, whose variables are in the environment already.
std::optional<service::Service> choose_service(const NameFlag& flag) {
  const auto inherited = inherited_variable(service::server_variable);
  if (!flag.is_given() && !inherited && inherited_variable("MAYFLY_API")) return std::nullopt;
  const std::string name = flag.is_given() ? flag.name() : inherited.value_or(default_service);
  service::check_service_name(name);
  return service::ready_service(name, print_message);
}

int exec(const NameFlag& flag, bool fresh, const std::vector<std::string>& words) {
  Launch launch{.arguments = words, .environment = inherited_environment()};
  if (words.empty()) launch.arguments = {"psql"};
  const auto service = choose_service(flag);
  if (service) {
    service->keep_awake();
    const service::ServiceRecord& record = *service->record();
    Environment variables = record.variables;
    // Inside an `exec --fresh` on this server, the command stays in that database.
    if (!flag.is_given() && inherited_variable("MAYFLY_API") == variables["MAYFLY_API"]) {
      for (auto& [name, value] : variables) value = inherited_variable(name).value_or(value);
    }
    launch.environment = postgres::client_environment(record.installation, variables);
  }
  return fresh ? run_in_fresh_database(launch) : run_command(launch).status.code;
}

}  // namespace

Command exec_subcommand() {
  const NameFlag flag;
  const auto fresh = std::make_shared<bool>();
  return {.name = "exec",
          .operands = "[-- COMMAND...]",
          .summary = "Run COMMAND (or psql) against a started server, or the enclosing run",
          .options = {flag.option("The server's name (default: the enclosing one, else default)"),
                      switch_option("fresh", "Give COMMAND a database of its own", fresh)},
          .run = [=](const auto& words) { return exec(flag, *fresh, words); },
          .wraps_command = true};
}

}  // namespace mayfly::cli
