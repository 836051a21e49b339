#include "sandbox/builder.hpp"

#include <algorithm>
#include <set>

#include "fixture/facts.hpp"
#include "fixture/load.hpp"
#include "os/text.hpp"
#include "sandbox/restore.hpp"
#include "sandbox/seed.hpp"

namespace mayfly {
namespace {

std::uint64_t bytes_of(std::span<const Step> steps) {
  std::uint64_t bytes = 0;
  for (const Step& step : steps) {
    for (const auto& file : step.files) bytes += tree_bytes(file.path);
  }
  return bytes;
}

/// Whether loading the steps is likely to take longer than a snapshot does.
bool is_costly(std::span<const Step> steps) {
  return std::ranges::count(steps, Step::Kind::command, &Step::kind) > 0 ||
         bytes_of(steps) >= 128 << 10;
}

}  // namespace

std::string cache_use_name(CacheUse use) {
  return use == CacheUse::hit ? "hit" : use == CacheUse::miss ? "miss" : "off";
}

Builder::Builder(const SandboxOptions& options, const Recipe& recipe, Timings& timings)
    : options_(options),
      recipe_(recipe),
      timings_(timings),
      cache_(options.cache),
      reads_(!options.cache.folder.empty()),
      use_(reads_ ? CacheUse::miss : CacheUse::off) {}

std::optional<Snapshot> Builder::find() {
  lock_.reset();
  auto found = read_or_lock(recipe_.key(), lock_);
  if (found) {
    use_ = CacheUse::hit;
    check_not_empty(found->notes());
  }
  timings_.charge("lookup");
  return found;
}

std::uint64_t Builder::expected_bytes() const {
  return empty_cluster_bytes + bytes_of(recipe_.steps);
}

Builder::Built Builder::build(const Cluster& cluster, const Snapshot::Meanwhile& meanwhile) {
  const auto& steps = recipe_.steps;
  size_t done = steps.size();
  std::optional<Snapshot> earlier;
  while (done > 0 && !earlier) earlier = read(recipe_.keys[--done]);
  size_t cachable = done;
  while (cachable < steps.size() && facts_of(steps[cachable]).unknowable.empty()) ++cachable;
  if (use_ == CacheUse::miss && cachable < steps.size()) {
    options_.notify(
        fmt::format("{}, so it runs every time; to cache it, list what it reads under `inputs:`",
                    facts_of(steps[cachable]).unknowable));
  } else if (use_ == CacheUse::miss && !change_) {
    find_change();
  }
  announce(done);
  timings_.charge("lookup");
  if (!earlier) make_cluster(cluster);

  Snapshot::Notes notes = earlier ? earlier->notes() : Snapshot::Notes();
  std::optional<Snapshot> snapshot;
  for (const size_t stop : stops(done, cachable)) {
    // Others need not wait for what will not be cached.
    if (stop > cachable) lock_.reset();
    const Stage stage{done, stop, std::chrono::system_clock::now()};
    std::optional<Recipe> now;
    const auto read_inputs_again = [&] {
      if (use_ != CacheUse::off && stop <= cachable) now = make_recipe(options_);
    };
    auto loaded = seed(cluster, options_, std::span(steps).subspan(done, stop - done), notes,
                       earlier ? &*earlier : nullptr, read_inputs_again);
    earlier.reset();
    record_provenance(loaded, notes, recipe_, stage);
    notes = std::move(loaded);
    done = stop;
    timings_.charge("seed");
    const Snapshot::Meanwhile when_packing = stop == steps.size() ? meanwhile : nullptr;
    snapshot = now && is_current(stop, notes, *now)
                   ? store_stage(stop, cluster, notes, when_packing)
                   : std::nullopt;
    timings_.charge("snapshot");
  }
  lock_.reset();
  check_not_empty(notes);
  return {std::move(notes), std::move(snapshot)};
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
    const auto notes = Cache::notes_of(entry);
    if (!is_forerunner(notes, recipe_)) continue;
    change_ = difference(notes, recipe_);
    return;
  }
}

void Builder::announce(size_t done) const {
  if (change_ && !change_->text.empty()) options_.notify("rebuilding: " + change_->text);
  std::vector<const Skipped*> surprises;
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
  for (const Step& step : std::span(recipe_.steps).subspan(done)) {
    if (facts_of(step).is_blank && step.label == step.spec->path)
      options_.notify(step.label + " has no SQL in it");
    const auto& databases = facts_of(step).connects_to;
    if (databases.empty() || databases.contains(options_.database)) continue;
    options_.notify(fmt::format(
        "{} connects to the database {}, and the tests get {}; if they need that one, pass "
        "--database {}",
        step.label, *databases.begin(), options_.database, shell_quote(*databases.begin())));
  }
}

void Builder::check_not_empty(const Snapshot::Notes& notes) const {
  if (!notes.contains(left_empty_note)) return;
  if (const std::string& other = notes.at(left_empty_note); !other.empty()) {
    throw Error(
        "the fixtures filled the database {} and left the tests' database, {}, empty; pass "
        "--database {}",
        other, options_.database, shell_quote(other));
  }
  if (std::any_of(options_.fixtures.begin(), options_.fixtures.end(),
                  [](const auto& spec) { return spec.kind != FixtureSpec::Kind::sql; })) {
    options_.notify(fmt::format("the fixtures left the database {} empty", options_.database));
  }
}

/// What was loaded matches the key only if no input changed meanwhile.
bool Builder::is_current(size_t steps, const Snapshot::Notes& notes, const Recipe& now) const {
  if (steps < now.keys.size() && now.keys[steps] == recipe_.keys[steps] &&
      !changed_include(notes, now)) {
    return true;
  }
  options_.notify("not caching, as a fixture or an input changed while it was loaded");
  return false;
}

std::optional<Snapshot> Builder::store_stage(size_t steps, const Cluster& cluster,
                                             const Snapshot::Notes& notes,
                                             const Snapshot::Meanwhile& meanwhile) {
  const std::string& key = recipe_.keys[steps];
  std::optional<FileLock> lock;
  if (key != recipe_.key()) {
    if (auto stored = read_or_lock(key, lock)) return stored;
  }
  return store(key, cluster, notes, meanwhile);
}

void Builder::discard_damaged(const DamagedSnapshot& damage) {
  options_.notify(fmt::format("rebuilding a damaged snapshot: {}", damage.what()));
  cache_.discard(last_read_);
  change_.emplace();
  if (use_ == CacheUse::hit) use_ = CacheUse::miss;
  // A read-only cache would hand out the same file again.
  if (access(options_.cache.folder.c_str(), W_OK) != 0) reads_ = false;
}

void Builder::make_cluster(const Cluster& cluster) {
  std::optional<FileLock> lock;
  if (const auto cached = read_or_lock(recipe_.cluster_key, lock)) {
    restore(*cached, cluster);
    timings_.charge("copy");
    return;
  }
  initdb(cluster, options_.initdb);
  timings_.charge("initdb");
  store(recipe_.cluster_key, cluster, cluster_notes(recipe_, options_.initdb.locale), nullptr);
  timings_.charge("snapshot");
}

std::optional<Snapshot> Builder::read(const std::string& key) {
  if (!reads_) return std::nullopt;
  last_read_ = key;
  try {
    auto found = cache_.find(key);
    if (!found) return std::nullopt;
    auto change = changed_include(found->notes(), recipe_);
    if (!change)
      change = expiry(found->notes(), options_.cache.max_age, std::chrono::system_clock::now());
    if (!change) return found;
    if (key == recipe_.key()) change_ = change;
    return std::nullopt;
  } catch (const DamagedSnapshot& damage) {
    discard_damaged(damage);
    return std::nullopt;
  }
}

std::optional<Snapshot> Builder::read_or_lock(const std::string& key,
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

std::optional<Snapshot> Builder::store(const std::string& key, const Cluster& cluster,
                                       const Snapshot::Notes& notes,
                                       const Snapshot::Meanwhile& meanwhile) {
  if (use_ == CacheUse::off) return std::nullopt;
  try {
    return cache_.store(key, cluster.data(), notes, meanwhile);
  } catch (const SystemError& error) {
    give_up_storing(error);
    return std::nullopt;
  }
}

void Builder::give_up_storing(const SystemError& error) {
  use_ = CacheUse::off;
  lock_.reset();
  options_.notify(fmt::format("not caching in {} ({}); name another folder with --cache-dir",
                              options_.cache.folder.string(), error.what()));
}

}  // namespace mayfly
