#include "cli/commands/all.hpp"
#include "cli/config/config.hpp"
#include "cli/output/console.hpp"
#include "cli/output/output_file.hpp"
#include "cli/output/run_record.hpp"
#include "os/process/foreground.hpp"

namespace mayfly::cli {
namespace {

CommandResult run_in(const sandbox::Sandbox& sandbox, std::vector<std::string> words) {
  if (words.empty()) words = {sandbox.cluster().installation.program("psql")};
  try {
    return run_command({.arguments = words, .environment = sandbox.environment()});
  } catch (const CommandNotRun& error) {
    print_message(error.what());
    return {.status = {.code = error.exit_status()}};
  }
}

int run(const Config& config, const std::vector<std::string>& words) {
  check_output_file(config.json);
  sandbox::Sandbox sandbox(config.sandbox);
  Stopwatch watch;
  const CommandResult result = run_in(sandbox, words);
  RunOutcome outcome{.exit_code = result.status.code, .run = watch.lap()};

  const auto advice = sandbox.room_advice();
  if (!result.status.ok() && config.keep_on_failure) {
    print_message(sandbox.keep());
  } else if (const auto failure = sandbox.stop()) {
    print_message(*failure);
    // A signal for the whole container or cgroup ends the server too.
    if (result.signal == 0) outcome.exit_code = own_failure_status;
  }
  if (advice && outcome.exit_code != 0) print_message(*advice);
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
