#include "cli/commands/experiment_commands.hpp"

#include "base/strings.hpp"
#include "bench/origin.hpp"
#include "cli/commands/all.hpp"
#include "cli/output/console.hpp"
#include "cli/output/experiment_progress.hpp"
#include "cli/output/output_file.hpp"
#include "os/process/foreground.hpp"
#include "os/signals.hpp"
#include "results/json/json.hpp"
#include "results/report/report.hpp"

namespace mayfly::cli {
namespace {

/// Every trial would repeat what the first one said.
Notify saying_each_once() {
  return [said = std::make_shared<std::set<std::string>>()](const std::string& text) {
    if (said->insert(text).second) print_message(text);
  };
}

int exit_status_of(const std::exception& error) {
  if (const auto* failed = dynamic_cast<const bench::CommandFailed*>(&error))
    return failed->exit_status();
  if (const auto* absent = dynamic_cast<const CommandNotRun*>(&error)) return absent->exit_status();
  return own_failure_status;
}

std::unique_ptr<bench::Host> make_host(const ExperimentFlags& flags, Config config,
                                       const bench::Workload& workload,
                                       const std::vector<bench::VariantPlan>& plans,
                                       const std::vector<std::string>& command) {
  config.sandbox.run.notify = saying_each_once();
  if (!flags.url.empty()) {
    // libpq is loaded from the installation.
    postgres::find_installation(config.sandbox.spec.postgres);
    return bench::existing_server({flags.url, flags.top_statements, config.sandbox.run.notify},
                                  workload);
  }
  return bench::own_servers({config.sandbox, flags.top_statements, flags.run_words, command},
                            workload, plans);
}

}  // namespace

int conduct_experiment(ExperimentFlags& flags, const Config& config,
                       const bench::Workload& workload, const std::vector<std::string>& command) {
  bench::Axes& axes = flags.axes;
  if (flags.url.empty() && axes.setups.empty() && axes.sequence_caches.empty() &&
      axes.values.empty()) {
    axes.setups.assign(results::all_setups.begin(), results::all_setups.end());
  }
  if (!axes.setups.empty()) {
    flags.refuse({"storage", "durable"},
                 "is what this experiment varies; choose with --variants, such as disk,tmpfs");
  }
  const auto plans = bench::plan_variants(axes);
  ReportFiles& reports = flags.reports;
  reports.json = config.json;
  reports.check(flags.script.empty() ? std::vector<fs::path>() : std::vector{flags.script});
  const auto host = make_host(flags, config, workload, plans, command);

  results::Result result{.origin = bench::origin_now(mayfly_version()),
                         .workload = workload.facts()};
  int status = 0;
  ExperimentProgress progress;
  try {
    bench::run_experiment(
        *host, plans, flags.schedule, [&](const bench::Progress& step) { progress.show(step); },
        result);
  } catch (const Interrupted& interrupted) {
    status = 128 + interrupted.signal;
    result.failure =
        fmt::format("{}: interrupted by {}", progress.place(), signal_name(interrupted.signal));
  } catch (const std::exception& error) {
    status = exit_status_of(error);
    result.failure = fmt::format("{}: {}", progress.place(), error.what());
  }
  if (status != 0) print_message(result.failure);
  // Nothing was tried, so the reports of an earlier experiment stay.
  if (result.variants.size() < plans.size()) return status;

  result.failure = split(result.failure, '\n').front();
  if (result.failure.ends_with(':')) result.failure.pop_back();
  const results::Document document = results::report(result);
  if (status == 0) reports.print(document);
  write_output_file(reports.json, results::result_json(result));
  reports.write(document);
  return status;
}

std::vector<Command> experiment_subcommands() {
  return {profile_subcommand(), compare_subcommand(), bench_subcommand(), report_subcommand()};
}

}  // namespace mayfly::cli
