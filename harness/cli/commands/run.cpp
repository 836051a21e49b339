#include "cli/commands/run.hpp"

#include "base/strings.hpp"
#include "cli/commands/all.hpp"
#include "cli/config/client_variables.hpp"
#include "cli/output/console.hpp"
#include "cli/output/output_file.hpp"
#include "cli/output/run_record.hpp"
#include "cli/output/server_log.hpp"
#include "os/process/foreground.hpp"
#include "postgres/access.hpp"

namespace mayfly::cli {

CommandResult run_in(sandbox::Sandbox& sandbox, std::vector<std::string> words,
                     const Config& config) {
  if (words.empty()) words = {sandbox.cluster().installation.program("psql")};
  Launch launch{.arguments = words,
                .environment = postgres::client_environment(sandbox.cluster().installation,
                                                            client_variables(sandbox, config))};
  try {
    const CommandResult result = run_command(std::move(launch), [&] { sandbox.open(); });
    if (result.status.signal == 0 && sandbox.saw_no_client()) {
      print_message(fmt::format(
          "{} never connected to this server; if it used a database, that was another one, so make "
          "it read DATABASE_URL or the PG* variables, or name its own variable with --env",
          shell_quote(words.front())));
    }
    return result;
  } catch (const CommandNotRun& error) {
    sandbox.open();
    print_message(error.what());
    return {.status = {.code = error.exit_status()}};
  }
}

int end_run(sandbox::Sandbox& sandbox, const Config& config, const CommandResult& result) {
  int status = result.status.code;
  const auto advice = sandbox.room_advice();
  if (!result.status.ok() && config.sandbox.run.keep_on_failure) {
    print_message(sandbox.keep());
  } else if (const auto failure = sandbox.stop()) {
    print_message(*failure);
    // A signal for the whole container or cgroup ends the server too.
    if (result.signal == 0) status = own_failure_status;
  }
  if (advice && status != 0) print_message(*advice);
  return status;
}

namespace {

int run(const Config& config, const std::vector<std::string>& words) {
  check_output_file(config.json);
  check_output_file(config.log);
  sandbox::SandboxOptions options = config.sandbox;
  // The record tells start-up from the run, so they must not overlap.
  options.run.opens_later = config.json.empty();
  sandbox::Sandbox sandbox(std::move(options));
  auto log = copy_server_log(sandbox, config.log);
  Stopwatch watch;
  const CommandResult result = run_in(sandbox, words, config);
  RunOutcome outcome{.run = watch.lap()};
  outcome.exit_code = end_run(sandbox, config, result);
  log.reset();
  outcome.teardown = watch.lap();
  if (!config.json.empty()) write_output_file(config.json, run_record(sandbox, outcome));
  return outcome.exit_code;
}

}  // namespace

Command run_subcommand() {
  const ConfigFlags flags;
  return {.name = "run",
          .operands = "[-- COMMAND...]",
          .summary = "Start a seeded server, run COMMAND (or psql) against it, remove everything",
          .options = flags.options(),
          .run = [flags](const auto& words) { return run(flags.resolve(), words); },
          .wraps_command = true};
}

}  // namespace mayfly::cli
