#include "base/strings.hpp"
#include "bench/meter.hpp"
#include "bench/origin.hpp"
#include "cli/commands/experiment_commands.hpp"
#include "cli/commands/run.hpp"
#include "cli/output/console.hpp"
#include "cli/output/output_file.hpp"
#include "cli/output/server_log.hpp"
#include "results/json/json.hpp"
#include "results/render/render.hpp"
#include "results/report/report.hpp"

namespace mayfly::cli {
namespace {

results::Profile begin_profile(const sandbox::Sandbox& sandbox,
                               const std::vector<std::string>& words) {
  results::Profile profile{.origin = bench::origin_now(mayfly_version()),
                           .command = shell_join(words),
                           .setup = {.in_ram = sandbox.place().storage == sandbox::Storage::tmpfs,
                                     .durable = sandbox.options().run.durable},
                           .filesystem = sandbox.place().file_system.type,
                           .database_name = sandbox.endpoint().database};
  profile.origin.postgresql = sandbox.server_version();
  bench::record_startup(sandbox, profile.trial);
  return profile;
}

int run_profile(Config config, ReportFiles reports, const std::vector<std::string>& words) {
  if (words.empty()) throw Error("name the command to profile: mayfly profile -- COMMAND...");
  reports.json = config.json;
  reports.check({});
  check_output_file(config.log);
  // Only a run on disk shows what RAM could save.
  sandbox::Storage& storage = config.sandbox.run.storage.storage;
  if (storage == sandbox::Storage::automatic) storage = sandbox::Storage::disk;

  bench::Meter meter;
  sandbox::Sandbox sandbox(meter.attach(config.sandbox));
  auto log = copy_server_log(sandbox, config.log);
  results::Profile profile = begin_profile(sandbox, words);
  meter.start(sandbox, true);
  Stopwatch watch;
  const CommandResult result = run_in(sandbox, words, config);
  profile.trial.run = watch.seconds();
  profile.trial.storage = meter.storage();
  profile.database = meter.database();
  watch.lap();
  profile.exit_code = end_run(sandbox, config, result);
  log.reset();
  profile.trial.teardown = watch.seconds();

  const results::Document document = results::report(profile);
  print_report("\n" + results::render_text(document, wants_colour(STDERR_FILENO)));
  write_output_file(reports.json, results::profile_json(profile));
  reports.write(document);
  return profile.exit_code;
}

}  // namespace

Command profile_subcommand() {
  const ConfigFlags flags;
  const auto reports = std::make_shared<ReportFiles>();
  std::vector<Option> options = reports->options();
  std::ranges::move(flags.options(), std::back_inserter(options));
  return {.name = "profile",
          .operands = "-- COMMAND...",
          .summary = "Run COMMAND once; say where its time goes, and the most that RAM can save",
          .options = options,
          .run = [flags, reports](
                     const auto& words) { return run_profile(flags.resolve(), *reports, words); },
          .wraps_command = true};
}

}  // namespace mayfly::cli
