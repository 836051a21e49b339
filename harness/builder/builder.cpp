#include "builder/builder.hpp"

#include <fcntl.h>

#include <algorithm>
#include <set>

#include "base/strings.hpp"
#include "builder/notices.hpp"
#include "builder/seed.hpp"
#include "fixture/migrations/runner.hpp"
#include "fixture/sql/facts.hpp"
#include "snapshot/restore.hpp"

namespace mayfly::builder {
namespace {

std::uint64_t bytes_of(std::span<const fixture::Step> steps) {
  std::uint64_t bytes = 0;
  for (const fixture::Step& step : steps) {
    for (const auto& file : step.files) bytes += tree_bytes(file.path);
  }
  return bytes;
}

/// Whether loading the steps is likely to take longer than a snapshot does.
bool is_costly(std::span<const fixture::Step> steps) {
  return std::ranges::count(steps, fixture::Step::Kind::command, &fixture::Step::kind) > 0 ||
         bytes_of(steps) >= 128 << 10;
}

/// Whether the step may well turn out not to be cachable.
bool is_doubtful(const fixture::Step& step) {
  return step.spec->inputs.empty() &&
         (step.kind == fixture::Step::Kind::command ||
          (!fixture::is_migration(step) && !fixture::facts_of(step).unknowable.empty()));
}

}  // namespace

std::string cache_use_name(CacheUse use) {
  return use == CacheUse::hit ? "hit" : use == CacheUse::miss ? "miss" : "off";
}

Builder::Builder(const Recipe& recipe, BuildOptions options, Timings& timings)
    : options_(std::move(options)),
      recipe_(recipe),
      timings_(timings),
      cache_(options_.cache),
      reads_(!options_.cache.folder.empty()),
      use_(reads_ ? CacheUse::miss : CacheUse::off) {
  name_skipped_files(recipe_, options_.notify);
}

std::optional<snapshot::Snapshot> Builder::find() {
  draft_.reset();
  private_packing_.reset();
  lock_.reset();
  auto found = read_or_lock(recipe_.key(), lock_);
  if (found) {
    use_ = CacheUse::hit;
    check_not_empty(*found->manifest().seeded, recipe_.spec, options_.notify);
  }
  timings_.charge(Phase::lookup);
  return found;
}

std::uint64_t Builder::expected_bytes() const {
  return empty_cluster_bytes + bytes_of(recipe_.steps);
}

snapshot::Manifest Builder::build(const postgres::Cluster& cluster) {
  const auto& steps = recipe_.steps;
  for (const fixture::Step& step : steps) {
    for (const auto* inputs : {&step.files, &step.declared}) {
      for (const auto& input : *inputs) inputs_[input.path] = probe::state_of(input.path);
    }
  }
  size_t done = steps.size();
  std::optional<snapshot::Snapshot> earlier;
  while (done > 0 && !earlier) {
    earlier = read(recipe_.keys[--done]);
    if (earlier && !can_build_upon(*earlier->manifest().seeded, done)) earlier.reset();
  }
  if (use_ == CacheUse::miss && !change_) find_change();
  if (change_ && !change_->text.empty()) options_.notify("rebuilding: " + change_->text);
  name_surprises(recipe_, done, options_.notify);
  timings_.charge(Phase::lookup);

  auto manifest = seed(cluster, done, std::move(earlier), choose_stops(done));
  if (!manifest) {
    for (const auto& name : list_names(cluster.data())) remove_tree(cluster.data() / name);
    manifest = seed(cluster, 0, std::nullopt, {steps.size()});
  }
  if (manifest->provenance.is_complete) begin_storing(recipe_.key(), cluster, *manifest);
  if (!draft_) begin_private_packing(cluster, *manifest);
  return std::move(*manifest);
}

bool Builder::continues_folder(size_t step) const {
  return step > 0 && step < recipe_.steps.size() &&
         recipe_.steps[step].spec == recipe_.steps[step - 1].spec;
}

bool Builder::can_build_upon(const snapshot::Seeded& seeded, size_t done) const {
  return seeded.survives_restart && !(seeded.leaves_session && continues_folder(done));
}

std::optional<snapshot::Manifest> Builder::seed(const postgres::Cluster& cluster, size_t done,
                                                std::optional<snapshot::Snapshot> earlier,
                                                const std::vector<size_t>& stops) {
  if (!earlier) make_cluster(cluster);
  snapshot::Manifest manifest = earlier ? earlier->manifest() : snapshot::Manifest();
  std::optional<Seeding> seeding;
  Stage stage;
  for (const size_t stop : stops) {
    if (!seeding) {
      stage.started = std::chrono::system_clock::now();
      seeding.emplace(cluster, recipe_, done, options_.socket_only, manifest,
                      earlier ? &*earlier : nullptr);
      earlier.reset();
    }
    seeding->load(std::span(recipe_.steps).subspan(done, stop - done), options_.notify);
    stage.end = done = stop;
    if (seeding->leaves_session() && continues_folder(stop)) return std::nullopt;
    const bool is_last = stop == stops.back();
    if (!is_last && !(manifest.provenance.is_complete && seeding->survives_restart())) continue;

    // What the steps have read is read again while the server stops.
    auto [seeded, seen] = seeding->seal();
    manifest.seeded = std::move(seeded);
    const bool may_store = record(manifest.provenance, stage, std::move(seen));
    // Others need not wait for what will not be cached.
    if (!may_store) lock_.reset();
    seeding->finish();
    seeding.reset();
    timings_.charge(Phase::seed);
    if (may_store && !is_last) store_stage(stop, cluster, manifest);
  }
  return manifest;
}

bool Builder::record(snapshot::Provenance& provenance, const Stage& stage, Sightings seen) const {
  if (use_ != CacheUse::off && provenance.is_complete) {
    if (seen.changed.empty()) seen.changed = changed_input(stage.end);
    name_obstacle(seen, recipe_, options_.notify);
  }
  record_stage(provenance, recipe_, stage, std::move(seen));
  return use_ != CacheUse::off && provenance.is_complete;
}

/// What was loaded matches the key only if no input has changed since it was hashed, not even for
/// a while.
std::string Builder::changed_input(size_t steps) const {
  for (const fixture::Step& step : std::span(recipe_.steps).first(steps)) {
    for (const auto* inputs : {&step.files, &step.declared}) {
      for (const auto& input : *inputs) {
        if (probe::state_of(input.path) != inputs_.at(input.path)) return input.path;
      }
    }
  }
  const Recipe now = make_recipe(recipe_.spec, options_.cache);
  return steps < now.keys.size() && now.keys[steps] == recipe_.keys[steps]
             ? ""
             : "a fixture or an input";
}

void Builder::begin_private_packing(const postgres::Cluster& cluster,
                                    const snapshot::Manifest& manifest) {
  lock_.reset();
  private_packing_.emplace(cluster.data(), manifest,
                           open_file(cluster.folder / "snapshot", O_RDWR | O_CREAT | O_EXCL));
}

std::optional<snapshot::Snapshot> Builder::finish_packing() {
  auto packed = private_packing_ ? private_packing_->finish() : publish();
  lock_.reset();
  timings_.charge(Phase::snapshot);
  if (packed) check_not_empty(*packed->manifest().seeded, recipe_.spec, options_.notify);
  return packed;
}

/// The counts of steps after which the server stops for a snapshot. One is taken before a step that
/// may have to run every time. What has changed once is likely to change again, so one is taken
/// before that too, if it saves enough.
std::vector<size_t> Builder::choose_stops(size_t done) const {
  const std::span steps(recipe_.steps);
  std::set<size_t> stops{steps.size()};
  if (use_ == CacheUse::off) return {steps.size()};
  for (size_t step = done + 1; step < steps.size(); ++step) {
    if (is_doubtful(steps[step])) stops.insert(step);
  }
  if (change_ && change_->step > done && change_->step < steps.size() &&
      is_costly(steps.subspan(done, change_->step - done))) {
    stops.insert(change_->step);
  }
  return {stops.begin(), stops.end()};
}

void Builder::find_change() {
  if (recipe_.steps.empty()) return;
  for (const auto& entry : cache_.entries()) {
    const auto manifest = snapshot::Cache::manifest_of(entry);
    if (!manifest || !is_of_same_project(manifest->provenance, recipe_)) continue;
    change_ = difference(manifest->provenance, recipe_);
    // The steps before one that runs every time are all that the cache ever has.
    const size_t cached = change_->step;
    if (cached < recipe_.steps.size() && entry.key == recipe_.keys[cached] &&
        is_doubtful(recipe_.steps[cached]))
      change_.reset();
    return;
  }
}

void Builder::store_stage(size_t steps, const postgres::Cluster& cluster,
                          const snapshot::Manifest& manifest) {
  std::optional<FileLock> lock;
  if (read_or_lock(recipe_.keys[steps], lock)) return;
  begin_storing(recipe_.keys[steps], cluster, manifest);
  publish();
  timings_.charge(Phase::snapshot);
}

void Builder::discard_damaged(const snapshot::DamagedSnapshot& damage) {
  options_.notify(fmt::format("rebuilding a damaged snapshot: {}", damage.what()));
  cache_.discard(last_read_);
  change_.emplace();
  if (use_ == CacheUse::hit) use_ = CacheUse::miss;
  // A read-only cache would hand out the same file again.
  if (access(options_.cache.folder.c_str(), W_OK) != 0) reads_ = false;
}

void Builder::make_cluster(const postgres::Cluster& cluster) {
  std::optional<FileLock> lock;
  if (const auto cached = read_or_lock(recipe_.cluster_key, lock)) {
    snapshot::restore_shared_files(*cached, cluster);
    snapshot::restore_databases(*cached, cluster);
    timings_.charge(Phase::copy);
    return;
  }
  postgres::initdb(cluster, recipe_.spec.initdb);
  timings_.charge(Phase::initdb);
  begin_storing(recipe_.cluster_key, cluster, {cluster_provenance(recipe_)});
  publish();
  timings_.charge(Phase::snapshot);
}

std::optional<snapshot::Snapshot> Builder::read(const std::string& key) {
  if (!reads_) return std::nullopt;
  try {
    for (const auto& variant : snapshot::Cache::variants(key)) {
      auto found = cache_.find(last_read_ = variant);
      if (!found) continue;
      const snapshot::Provenance& provenance = found->manifest().provenance;
      auto change = changed_environment(provenance, recipe_);
      if (!change) change = changed_path(provenance, recipe_);
      if (change && variant == key) outdated_.insert(key);
      if (!change)
        change = expiry(provenance, options_.cache.max_age, std::chrono::system_clock::now());
      if (!change) return found;
      // Another project may have a command in the same words.
      if (key == recipe_.key() && !change_ && is_of_same_project(provenance, recipe_))
        change_ = change;
    }
  } catch (const snapshot::DamagedSnapshot& damage) {
    discard_damaged(damage);
  }
  return std::nullopt;
}

std::optional<snapshot::Snapshot> Builder::read_or_lock(const std::string& key,
                                                        std::optional<FileLock>& lock) {
  if (auto found = read(key); found || use_ == CacheUse::off) return found;
  try {
    lock = cache_.lock(key);
  } catch (const SystemError& error) {
    give_up_storing(error);
    return std::nullopt;
  }
  auto found = read(key);
  if (found) lock.reset();
  return found;
}

void Builder::begin_storing(const std::string& key, const postgres::Cluster& cluster,
                            const snapshot::Manifest& manifest) {
  if (use_ == CacheUse::off) return;
  if (outdated_.erase(key) > 0) cache_.set_aside(key);
  try {
    draft_.emplace(cache_, key, cluster.data(), manifest);
  } catch (const SystemError& error) {
    give_up_storing(error);
  }
}

std::optional<snapshot::Snapshot> Builder::publish() {
  std::optional<snapshot::Snapshot> published;
  try {
    if (draft_) published = draft_->publish();
  } catch (const SystemError& error) {
    give_up_storing(error);
  } catch (...) {
    draft_.reset();
    throw;
  }
  draft_.reset();
  return published;
}

void Builder::give_up_storing(const SystemError& error) {
  use_ = CacheUse::off;
  draft_.reset();
  lock_.reset();
  options_.notify(fmt::format("not caching in {} ({}); name another folder with --cache-dir",
                              options_.cache.folder.string(), error.what()));
}

}  // namespace mayfly::builder
