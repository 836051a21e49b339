#include "base/strings.hpp"
#include "cli/commands/all.hpp"
#include "cli/commands/experiment_flags.hpp"
#include "cli/commands/report.hpp"
#include "cli/config/config_keys.hpp"
#include "cli/output/console.hpp"
#include "cli/output/experiment_progress.hpp"
#include "cli/output/output_file.hpp"
#include "os/process/foreground.hpp"
#include "os/signals.hpp"
#include "results/json.hpp"
#include "results/report.hpp"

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
                                       const std::vector<std::string>& command) {
  config.sandbox.run.notify = saying_each_once();
  if (!flags.url.empty()) {
    return bench::existing_server({flags.url, flags.top_statements, config.sandbox.run.notify},
                                  workload);
  }
  return bench::own_servers(
      {config.sandbox, config.keep_on_failure, flags.top_statements, flags.run_words, command},
      workload);
}

int conduct(ExperimentFlags& flags, const Config& config, const bench::Workload& workload,
            const std::vector<std::string>& command) {
  bench::Axes& axes = flags.axes;
  if (flags.url.empty() && axes.storages.empty() && axes.sequence_caches.empty() &&
      axes.values.empty()) {
    axes.storages = bench::StorageVariant::all();
  }
  if (!axes.storages.empty()) {
    flags.refuse({"storage", "durable"},
                 "is what this experiment varies; choose with --variants, such as disk,tmpfs");
  }
  const auto plans = bench::plan_variants(axes);
  ReportFiles& reports = flags.reports;
  reports.json = config.json;
  reports.check(flags.script.empty() ? std::vector<fs::path>() : std::vector{flags.script});
  const auto host = make_host(flags, config, workload, command);

  results::Result result = bench::begin_result(workload);
  result.mayfly = mayfly_version();
  int status = 0;
  ExperimentProgress progress;
  try {
    bench::run_experiment(
        *host, plans, flags.rounds, [&](const bench::Progress& step) { progress.show(step); },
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

void refuse_server_options(const ExperimentFlags& flags) {
  std::vector<std::string> names{"variants"};
  for (const auto& key : config_keys()) {
    if (key.flag != "json" && key.flag != "pg") names.push_back(key.flag);
  }
  flags.refuse(names, "is for a server that mayfly starts; leave it out with --url");
}

std::unique_ptr<bench::Workload> choose_workload(ExperimentFlags& flags, Config& config) {
  const std::string& name = flags.workload;
  const bool is_script = !flags.script.empty();
  if (is_script) flags.refuse({"workload"}, "and --script both say what to time; give one");
  if (!is_script)
    flags.refuse({"fixture"}, "is for --script; a built-in workload makes its own tables");
  if (!is_script || !flags.url.empty()) config.sandbox.spec.fixtures.clear();
  if (name == "tpcb") {
    flags.refuse({"sequence-cache"}, "is for --workload nextval or serial-insert");
  } else {
    flags.refuse({"scale"}, "is for tpcb and --script");
    bench::Axes& axes = flags.axes;
    if (axes.sequence_caches.empty() && axes.storages.empty() && axes.values.empty()) {
      axes.sequence_caches = {1, name == "nextval" ? 100U : 1000U};
    }
  }
  if (name == "serial-insert") {
    flags.refuse({"clients", "jobs", "transactions", "protocol"},
                 "is for pgbench; serial-insert is one statement, sized by --rows");
    return bench::serial_insert_workload(flags.rows);
  }
  flags.refuse({"rows"}, "is for --workload serial-insert");
  bench::PgbenchOptions pgbench = flags.pgbench;
  pgbench.jobs = std::min(pgbench.jobs, pgbench.clients);
  pgbench.program = postgres::find_installation(config.sandbox.spec.postgres).program("pgbench");
  pgbench.log_storage = config.sandbox.run.storage;
  pgbench.log_storage.storage = sandbox::Storage::automatic;
  if (is_script) {
    return bench::script_workload(
        pgbench, flags.script,
        config.sandbox.spec.fixtures.empty() || flags.given.contains("scale"));
  }
  return name == "nextval" ? bench::nextval_workload(pgbench) : bench::tpcb_workload(pgbench);
}

int bench(ExperimentFlags& flags) {
  if (!flags.url.empty()) refuse_server_options(flags);
  Config config = flags.server.resolve();
  const auto workload = choose_workload(flags, config);
  return conduct(flags, config, *workload, {"YOUR_TESTS"});
}

int compare(ExperimentFlags& flags, const std::vector<std::string>& words) {
  if (words.empty()) throw Error("name the command to time: mayfly compare -- COMMAND...");
  return conduct(flags, flags.server.resolve(), *bench::command_workload(words, print_message),
                 words);
}

}  // namespace

std::vector<Command> experiment_subcommands() {
  const auto for_bench = std::make_shared<ExperimentFlags>();
  const auto for_compare = std::make_shared<ExperimentFlags>();
  return {{.name = "bench",
           .summary = "Time a built-in workload on tmpfs and on disk, and give a verdict",
           .options = for_bench->bench_options(),
           .run = [for_bench](const auto&) { return bench(*for_bench); }},
          {.name = "compare",
           .operands = "-- COMMAND...",
           .summary = "Time COMMAND on tmpfs and on disk, and say whether RAM shortens it",
           .options = for_compare->compare_options(),
           .run = [for_compare](const auto& words) { return compare(*for_compare, words); },
           .wraps_command = true},
          report_subcommand()};
}

}  // namespace mayfly::cli
