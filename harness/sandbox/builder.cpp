#include "sandbox/builder.hpp"

#include <fcntl.h>

#include "os/text.hpp"
#include "sandbox/restore.hpp"
#include "sandbox/seed.hpp"

namespace mayfly {
namespace {

constexpr std::uint64_t empty_cluster_bytes = 32 << 20;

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
  if (found) use_ = CacheUse::hit;
  timings_.charge("lookup");
  return found;
}

std::uint64_t Builder::expected_bytes() const {
  std::uint64_t bytes = empty_cluster_bytes;
  for (const auto& step : recipe_.steps) bytes += tree_bytes(step.spec.path);
  return bytes;
}

Snapshot Builder::build(const Cluster& cluster) {
  size_t done = recipe_.steps.size();
  std::optional<Snapshot> earlier;
  while (done > 0 && !earlier) earlier = read(recipe_.keys[--done]);
  if (earlier) {
    restore(*earlier, cluster);
  } else {
    make_cluster(cluster);
  }

  auto notes = seed(cluster, options_, std::span(recipe_.steps).subspan(done), !earlier);
  timings_.charge("seed");
  std::vector<std::string> labels;
  labels.reserve(recipe_.steps.size());
  for (const auto& step : recipe_.steps) labels.push_back(step.label);
  notes["made from"] = fmt::format("database {}{}{}", options_.database, labels.empty() ? "" : ": ",
                                   join(labels, ", "));

  // What was loaded matches the key only if no input changed meanwhile.
  const bool is_current = use_ == CacheUse::miss && make_recipe(options_).key() == recipe_.key();
  auto snapshot = is_current ? store(recipe_.key(), cluster, notes) : std::nullopt;
  lock_.reset();
  if (!snapshot) {
    snapshot = Snapshot::create(cluster.data(), notes,
                                open_file(cluster.folder / "snapshot", O_RDWR | O_CREAT | O_EXCL));
  }
  timings_.charge("snapshot");
  return std::move(*snapshot);
}

void Builder::discard_damaged(const DamagedSnapshot& damage) {
  options_.notify(fmt::format("rebuilding a damaged snapshot: {}", damage.what()));
  cache_.discard(last_read_);
  if (use_ == CacheUse::hit) use_ = CacheUse::miss;
  // A read-only cache would hand out the same file again.
  if (access(options_.cache.folder.c_str(), W_OK) != 0) reads_ = false;
}

void Builder::make_cluster(const Cluster& cluster) {
  std::optional<FileLock> lock;
  if (const auto cached = read_or_lock(recipe_.cluster_key, lock)) {
    restore(*cached, cluster);
    return;
  }
  initdb(cluster, options_.initdb);
  timings_.charge("initdb");
  store(recipe_.cluster_key, cluster, {{"made from", "initdb, locale " + options_.initdb.locale}});
  timings_.charge("snapshot");
}

void Builder::restore(const Snapshot& snapshot, const Cluster& cluster) {
  restore_shared_files(snapshot, cluster);
  restore_databases(snapshot, cluster);
  timings_.charge("copy");
}

std::optional<Snapshot> Builder::read(const std::string& key) {
  if (!reads_) return std::nullopt;
  last_read_ = key;
  try {
    return cache_.find(key);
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
                                       const Snapshot::Notes& notes) {
  if (use_ == CacheUse::off) return std::nullopt;
  try {
    return cache_.store(key, cluster.data(), notes);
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
