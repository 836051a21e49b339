#include <algorithm>

#include "base/strings.hpp"
#include "bench/host.hpp"
#include "bench/meter.hpp"
#include "bench/room_watch.hpp"
#include "bench/trial_steps.hpp"
#include "postgres/access.hpp"
#include "sandbox/sandbox.hpp"

namespace mayfly::bench {
namespace {

const std::string preloaded = "shared_preload_libraries";

sandbox::Storage storage_of(const results::Setup& setup) {
  return setup.in_ram ? sandbox::Storage::tmpfs : sandbox::Storage::disk;
}

/// The size of the log, and so the number of checkpoints, follows the room. Going by the smallest
/// keeps it alike for all variants, and for the whole experiment.
std::uint64_t least_room(sandbox::StorageOptions options, const std::vector<VariantPlan>& plans) {
  std::uint64_t room = UINT64_MAX;
  for (const auto& plan : plans) {
    if (plan.setup) options.storage = storage_of(*plan.setup);
    room = std::min(room, sandbox::choose_place(options, 0).file_system.room);
  }
  return room;
}

void stop(sandbox::Sandbox& sandbox) {
  if (const auto failure = sandbox.stop()) throw Error("{}", *failure);
}

class Sandboxes : public Host {
 public:
  Sandboxes(OwnServers options, const Workload& workload, const std::vector<VariantPlan>& plans)
      : options_(std::move(options)), workload_(workload) {
    options_.sandbox.run.assumed_room = least_room(options_.sandbox.run.storage, plans);
    if (const auto seed = workload.seed(); !seed.empty()) {
      auto& fixtures = options_.sandbox.spec.fixtures;
      fixtures.insert(fixtures.begin(), {.kind = fixture::FixtureSpec::Kind::sql,
                                         .sql = join(seed, ";\n") + ";\n",
                                         .origin = "pgbench's tables"});
    }
  }

  /// This also builds the snapshot, so that no trial pays for it.
  void add_variant(const VariantPlan& plan, results::Result& result) override {
    sandbox::Sandbox sandbox(options_for(plan));
    postgres::Connection session(sandbox.endpoint());
    results::Variant variant = inspect_variant(plan, session);
    variant.storage = sandbox::storage_name(sandbox.place().storage);
    variant.filesystem = sandbox.place().file_system.type;
    variant.settings.merge(sandbox.settings());
    if (plan.setup || !plan.settings.empty() || variant.use.empty()) {
      variant.use = run_line(plan) + (variant.use.empty() ? "" : "\n" + variant.use);
    }
    result.origin.postgresql = sandbox.server_version();
    result.variants.push_back(std::move(variant));
  }

  void time_first_start(const VariantPlan& plan, results::Variant& variant) override {
    if (workload_.facts().run_time_alone) return;
    sandbox::SandboxOptions options = options_for(plan);
    options.run.cache.folder.clear();
    sandbox::Sandbox uncached(options);
    variant.first_start = uncached.startup().total();
    variant.first_start_parts = uncached.startup().parts();
    stop(uncached);
  }

  [[nodiscard]] bool measures_in_warm_up() const override {
    return !workload_.facts().is_suite() || options_.top_statements > 0;
  }

  void warm_up(const VariantPlan& plan, results::Variant& variant) override {
    sandbox::SandboxOptions options = options_for(plan);
    if (options_.top_statements > 0) {
      const std::string others =
          variant.settings.contains(preloaded) ? variant.settings[preloaded] : "";
      options.spec.settings[preloaded] =
          others + (others.empty() ? "" : ",") + "pg_stat_statements";
    }
    trial(options, plan, variant, &variant.details);
  }

  results::Trial run_trial(const VariantPlan& plan, results::Variant& variant) override {
    return trial(options_for(plan), plan, variant, nullptr);
  }

 private:
  [[nodiscard]] sandbox::SandboxOptions options_for(const VariantPlan& plan) const {
    sandbox::SandboxOptions options = options_.sandbox;
    if (plan.setup) {
      options.run.storage.storage = storage_of(*plan.setup);
      options.run.durable = plan.setup->durable;
    }
    for (const auto& [name, value] : plan.settings) options.spec.settings[name] = value;
    return options;
  }

  [[nodiscard]] std::string run_line(const VariantPlan& plan) const {
    std::vector<std::string> words = options_.run_words;
    if (plan.setup)
      words.insert(words.end(), {"--storage", sandbox::storage_name(storage_of(*plan.setup))});
    if (plan.setup && plan.setup->durable) words.emplace_back("--durable");
    for (const auto& [name, value] : plan.settings) {
      words.insert(words.end(), {"-c", fmt::format("{}={}", name, value)});
    }
    const bool file_disagrees = plan.setup && !plan.setup->durable && options_.sandbox.run.durable;
    return fmt::format("{} -- {}{}", shell_join(words), shell_join(options_.command),
                       file_disagrees ? "  # and take durable out of mayfly.yaml" : "");
  }

  results::Trial trial(const sandbox::SandboxOptions& options, const VariantPlan& plan,
                       results::Variant& variant, results::Details* details) {
    Meter meter;
    std::optional<sandbox::Sandbox> started(meter.attach(options));
    // A snapshot can age or be evicted meanwhile, and building it again is no part of a trial.
    if (details == nullptr && can_cache_ && started->cache_use() == builder::CacheUse::miss) {
      can_cache_ = started.emplace(meter.attach(options)).cache_use() == builder::CacheUse::hit;
    }
    sandbox::Sandbox& sandbox = *started;
    results::Trial trial;
    try {
      trial = exercise_in(sandbox, meter, plan, variant, details);
    } catch (const Error&) {
      explain_failure(sandbox);
      throw;
    }
    record_startup(sandbox, trial);
    const Stopwatch watch;
    stop(sandbox);
    trial.teardown = watch.seconds();
    return trial;
  }

  results::Trial exercise_in(const sandbox::Sandbox& sandbox, Meter& meter, const VariantPlan& plan,
                             results::Variant& variant, results::Details* details) const {
    const fs::path& folder = sandbox.cluster().folder;
    std::optional<RoomWatch> room;
    const bool is_first = variant.peak_bytes == 0;
    if (is_first) room.emplace(folder);
    if (details != nullptr && options_.top_statements > 0) {
      postgres::connect_as_admin(sandbox.server(), "postgres")
          .query("CREATE EXTENSION IF NOT EXISTS pg_stat_statements SCHEMA public");
    }
    const AroundRun metering{
        .before = [&] { meter.start(sandbox, is_first && workload_.facts().is_suite()); },
        .after =
            [&](results::Trial& trial) {
              trial.storage = meter.storage();
              if (!is_first) return;
              variant.details.database = meter.database();
              variant.details.run = trial.run;
            }};
    results::Trial trial = exercise(workload_,
                                    {postgres::keywords_of(sandbox.endpoint()),
                                     sandbox.environment(), plan.sequence_cache.value_or(1)},
                                    details,
                                    {postgres::keywords_of(sandbox.server().admin("postgres")),
                                     "true", options_.top_statements},
                                    metering);
    variant.peak_bytes =
        std::max({variant.peak_bytes, room ? room->peak() : 0, tree_bytes(folder)});
    return trial;
  }

  void explain_failure(sandbox::Sandbox& sandbox) const {
    const Notify& notify = options_.sandbox.run.notify;
    if (const auto advice = sandbox.room_advice()) notify(*advice);
    if (options_.sandbox.run.keep_on_failure) {
      notify(sandbox.keep());
    } else if (const auto failure = sandbox.stop()) {
      notify(*failure);
    }
  }

  OwnServers options_;
  const Workload& workload_;
  bool can_cache_ = true;
};

}  // namespace

std::unique_ptr<Host> own_servers(OwnServers options, const Workload& workload,
                                  const std::vector<VariantPlan>& plans) {
  return std::make_unique<Sandboxes>(std::move(options), workload, plans);
}

}  // namespace mayfly::bench
