#include "cli/commands/experiment_commands.hpp"
#include "cli/config/config_keys.hpp"

namespace mayfly::cli {
namespace {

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
    if (axes.sequence_caches.empty() && axes.setups.empty() && axes.values.empty()) {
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

int run_bench(ExperimentFlags& flags) {
  if (!flags.url.empty()) refuse_server_options(flags);
  Config config = flags.server.resolve();
  const auto workload = choose_workload(flags, config);
  return conduct_experiment(flags, config, *workload, {"YOUR_TESTS"});
}

}  // namespace

Command bench_subcommand() {
  const auto flags = std::make_shared<ExperimentFlags>();
  return {.name = "bench",
          .summary = "Time a built-in workload on tmpfs and on disk, and give a verdict",
          .options = flags->bench_options(),
          .run = [flags](const auto&) { return run_bench(*flags); }};
}

}  // namespace mayfly::cli
