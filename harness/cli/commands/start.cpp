#include "base/strings.hpp"
#include "cli/commands/service_commands.hpp"
#include "cli/commands/variable_format.hpp"
#include "cli/config/config.hpp"
#include "cli/output/console.hpp"
#include "cli/output/output_file.hpp"
#include "cli/output/run_record.hpp"
#include "os/process/guard.hpp"
#include "os/signals.hpp"
#include "service/supervisor.hpp"

namespace mayfly::cli {
namespace {

struct StartOptions {
  NameFlag name;
  VariableFormat format = VariableFormat::sh;
  bool foreground = false;
  bool replace = false;
  std::optional<Seconds> idle_timeout;
};

int serve(const Config& config, const StartOptions& options) {
  const std::string name = options.name.name();
  service::Registration registration(name, print_message);
  sandbox::Sandbox sandbox(config.sandbox);
  const service::ServiceRecord record = service::describe(sandbox, name);
  registration.publish(record);
  if (!config.json.empty()) write_output_file(config.json, run_record(sandbox, {}));
  print_variables(record.variables, record.endpoint, options.format);
  announce_ready();

  const service::Ending ending = service::supervise(sandbox, registration, options.idle_timeout);
  if (ending == service::Ending::idle)
    print_message(fmt::format("stopping '{}': it is idle", name));
  if (ending == service::Ending::unlisted) {
    print_message(fmt::format("stopping '{}': its state file was deleted", name));
  }
  if (ending != service::Ending::server_died) return 0;

  const auto advice = sandbox.room_advice();
  std::string failure =
      config.keep_on_failure ? sandbox.keep() : sandbox.stop().value_or("the server was shut down");
  if (advice) failure += "\n" + *advice;
  print_message(failure);
  if (!options.foreground) registration.leave_failure(failure);
  return own_failure_status;
}

int start(const Config& config, const StartOptions& options) {
  check_output_file(config.json);
  if (options.replace) stop_service(options.name.name());
  if (const auto status = options.foreground ? std::nullopt : detach()) {
    if (*status == 128 + SIGKILL) service::find_service(options.name.name(), print_message);
    return *status;
  }
  try {
    return serve(config, options);
  } catch (const Interrupted& interrupted) {
    if (interrupted.signal != service::stop_request) throw;
    throw Error("'{}' was stopped before it was ready", options.name.name());
  }
}

std::optional<Seconds> to_timeout(const std::string& text) {
  const auto duration = parse_duration(text);
  if (!duration) throw Error("'{}' is not a time such as 90s, 30min or 2h, or 0 for none", text);
  return duration->count() > 0 ? duration : std::nullopt;
}

}  // namespace

Command start_subcommand() {
  const ConfigFlags flags;
  const auto given = std::make_shared<StartOptions>();
  std::vector<Option> options{
      given->name.option(),
      format_option({given, &given->format}),
      switch_option("foreground", "Stay attached until a signal or `mayfly stop`",
                    {given, &given->foreground}),
      switch_option("replace", "First stop the server of this name, if it is running",
                    {given, &given->replace}),
      {"idle-timeout", "TIME", "Stop after this long without a client, such as 30min",
       [given](const std::string& text) { given->idle_timeout = to_timeout(text); }}};
  for (auto& option : flags.options()) options.push_back(std::move(option));
  return {.name = "start",
          .summary = "Start a seeded server that outlives this call, and print its variables",
          .options = std::move(options),
          .run = [=](const auto&) { return start(flags.resolve(), *given); }};
}

}  // namespace mayfly::cli
