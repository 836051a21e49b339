#include "builder/builder.hpp"

#include <fcntl.h>

#include <algorithm>
#include <set>

#include "base/strings.hpp"
#include "builder/seed.hpp"
#include "fixture/load.hpp"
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
      use_(reads_ ? CacheUse::miss : CacheUse::off) {}

std::optional<snapshot::Snapshot> Builder::find() {
  draft_.reset();
  private_packing_.reset();
  lock_.reset();
  auto found = read_or_lock(recipe_.key(), lock_);
  if (found) {
    use_ = CacheUse::hit;
    check_not_empty(found->manifest());
  }
  timings_.charge(Phase::lookup);
  return found;
}

std::uint64_t Builder::expected_bytes() const {
  return empty_cluster_bytes + bytes_of(recipe_.steps);
}

snapshot::Manifest Builder::build(const postgres::Cluster& cluster) {
  const auto& steps = recipe_.steps;
  size_t done = steps.size();
  std::optional<snapshot::Snapshot> earlier;
  while (done > 0 && !earlier) earlier = read(recipe_.keys[--done]);
  size_t cachable = done;
  while (cachable < steps.size() && fixture::facts_of(steps[cachable]).unknowable.empty())
    ++cachable;
  if (use_ == CacheUse::miss && cachable < steps.size()) {
    options_.notify(
        fmt::format("{}, so it runs every time; to cache it, list what it reads under `inputs:`",
                    fixture::facts_of(steps[cachable]).unknowable));
  } else if (use_ == CacheUse::miss && !change_) {
    find_change();
  }
  announce(done);
  timings_.charge(Phase::lookup);
  if (!earlier) make_cluster(cluster);

  snapshot::Manifest manifest = earlier ? earlier->manifest() : snapshot::Manifest();
  bool may_store = true;
  for (const size_t stop : stops(done, cachable)) {
    // Others need not wait for what will not be cached.
    if (stop > cachable) lock_.reset();
    may_store = seed(cluster, {done, stop, std::chrono::system_clock::now()},
                     may_store && stop <= cachable, manifest, earlier ? &*earlier : nullptr);
    earlier.reset();
    done = stop;
    if (may_store && stop < steps.size()) store_stage(stop, cluster, manifest);
  }
  if (may_store) begin_storing(recipe_.key(), cluster, manifest);
  if (!draft_) begin_private_packing(cluster, manifest);
  return manifest;
}

bool Builder::seed(const postgres::Cluster& cluster, const Stage& stage, bool is_cachable,
                   snapshot::Manifest& manifest, const snapshot::Snapshot* earlier) {
  Seeding seeding(cluster, recipe_.spec, options_.socket_only, manifest, earlier);
  auto [seeded, findings] =
      seeding.load(std::span(recipe_.steps).subspan(stage.first, stage.end - stage.first));
  manifest.seeded = std::move(seeded);
  record_stage(manifest.provenance, recipe_, stage, findings);
  // The inputs are read again while the server stops.
  const bool may_store =
      is_cachable && use_ != CacheUse::off && is_current(stage.end, manifest.provenance);
  seeding.finish();
  timings_.charge(Phase::seed);
  return may_store;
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
  if (packed) check_not_empty(packed->manifest());
  return packed;
}

/// The counts of steps after which the server stops for a snapshot. What has changed once is likely
/// to change again, so one is taken just before it if that saves enough.
std::vector<size_t> Builder::stops(size_t done, size_t cachable) const {
  std::set<size_t> stops{recipe_.steps.size()};
  if (use_ == CacheUse::miss && cachable > done) stops.insert(cachable);
  if (use_ == CacheUse::miss && change_ && change_->step > done && change_->step < cachable &&
      is_costly(std::span(recipe_.steps).subspan(done, change_->step - done))) {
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
    return;
  }
}

void Builder::announce(size_t done) const {
  if (change_ && !change_->text.empty()) options_.notify("rebuilding: " + change_->text);
  std::vector<const fixture::Skipped*> surprises;
  for (const auto& skipped : recipe_.skipped) {
    if (skipped.surprising) surprises.push_back(&skipped);
  }
  if (!surprises.empty() && done == 0) {
    options_.notify(fmt::format(
        "skipping {} ({}){}", surprises[0]->path, surprises[0]->reason,
        surprises.size() > 1
            ? fmt::format(" and {} more; `mayfly fixtures` lists them", surprises.size() - 1)
            : ""));
  }
  for (const fixture::Step& step : std::span(recipe_.steps).subspan(done)) {
    if (fixture::facts_of(step).is_blank && step.label == step.spec->path)
      options_.notify(step.label + " has no SQL in it");
    const auto& databases = fixture::facts_of(step).connects_to;
    if (databases.empty() || databases.contains(recipe_.spec.database)) continue;
    options_.notify(fmt::format(
        "{} connects to the database {}, and the tests get {}; if they need that one, pass "
        "--database {}",
        step.label, *databases.begin(), recipe_.spec.database, shell_quote(*databases.begin())));
  }
}

void Builder::check_not_empty(const snapshot::Manifest& manifest) const {
  if (!manifest.seeded->left_empty) return;
  if (const std::string& other = *manifest.seeded->left_empty; !other.empty()) {
    throw Error(
        "the fixtures filled the database {} and left the tests' database, {}, empty; pass "
        "--database {}",
        other, recipe_.spec.database, shell_quote(other));
  }
  if (std::any_of(recipe_.spec.fixtures.begin(), recipe_.spec.fixtures.end(),
                  [](const auto& spec) { return spec.kind != fixture::FixtureSpec::Kind::sql; })) {
    options_.notify(fmt::format("the fixtures left the database {} empty", recipe_.spec.database));
  }
}

/// What was loaded matches the key only if no input changed meanwhile.
bool Builder::is_current(size_t steps, const snapshot::Provenance& provenance) const {
  const Recipe now = make_recipe(recipe_.spec);
  if (steps < now.keys.size() && now.keys[steps] == recipe_.keys[steps] &&
      !changed_include(provenance, now)) {
    return true;
  }
  options_.notify("not caching, as a fixture or an input changed while it was loaded");
  return false;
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
  last_read_ = key;
  try {
    auto found = cache_.find(key);
    if (!found) return std::nullopt;
    auto change = changed_include(found->manifest().provenance, recipe_);
    if (!change)
      change = expiry(found->manifest().provenance, options_.cache.max_age,
                      std::chrono::system_clock::now());
    if (!change) return found;
    if (key == recipe_.key()) change_ = change;
    return std::nullopt;
  } catch (const snapshot::DamagedSnapshot& damage) {
    discard_damaged(damage);
    return std::nullopt;
  }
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
