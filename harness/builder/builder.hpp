#pragma once

#include <map>
#include <optional>
#include <set>

#include "base/notify.hpp"
#include "base/timings.hpp"
#include "builder/provenance.hpp"
#include "snapshot/cache.hpp"

namespace mayfly::builder {

/// About what a cluster without fixtures takes.
constexpr std::uint64_t empty_cluster_bytes = 32 << 20;

enum class CacheUse { hit, miss, off };

/// "hit", "miss" or "off".
std::string cache_use_name(CacheUse use);

/// How to build. None of it changes the result.
struct BuildOptions {
  snapshot::CacheOptions cache;
  Notify notify;
  bool socket_only = false;  ///< For the seeding server.
};

/// Gets the snapshot of a recipe: from the cache, or by building it. A cache that fails costs one
/// line to the user, never the run.
class Builder {
 public:
  /// The recipe and the timings must outlive it.
  Builder(const Recipe& recipe, BuildOptions options, Timings& timings);

  /// The cached snapshot, after any build of it that is under way. If there is none, other
  /// processes now wait for this Builder's build().
  std::optional<snapshot::Snapshot> find();

  /// A guess at the room that build() needs.
  [[nodiscard]] std::uint64_t expected_bytes() const;

  /// Fills the cluster's empty data directory, starting from as much as the cache has, and does
  /// the first phase of packing it.
  snapshot::Manifest build(const postgres::Cluster& cluster);

  /// Does the second phase. Nothing if the cache failed in mid-write: then stop any server on the
  /// data directory, and call begin_private_packing() and this again.
  std::optional<snapshot::Snapshot> finish_packing();

  /// Packs into the cluster's folder, for a run whose snapshot is not cached.
  void begin_private_packing(const postgres::Cluster& cluster, const snapshot::Manifest& manifest);

  /// Drops the snapshot last read from the cache, whose content has failed its checksum.
  void discard_damaged(const snapshot::DamagedSnapshot& damage);

  [[nodiscard]] CacheUse cache_use() const { return use_; }

 private:
  /// Nothing for a snapshot that is absent, damaged or stale.
  std::optional<snapshot::Snapshot> read(const std::string& key);
  std::optional<snapshot::Snapshot> read_or_lock(const std::string& key,
                                                 std::optional<FileLock>& lock);
  void begin_storing(const std::string& key, const postgres::Cluster& cluster,
                     const snapshot::Manifest& manifest);
  std::optional<snapshot::Snapshot> publish();
  void store_stage(size_t steps, const postgres::Cluster& cluster,
                   const snapshot::Manifest& manifest);
  /// Loads the steps after the first `done`, storing a snapshot at each of the `stops` but the
  /// last. Nothing if a stop has cut a migration tool's session short, so that the build must start
  /// anew.
  std::optional<snapshot::Manifest> seed(const postgres::Cluster& cluster, size_t done,
                                         std::optional<snapshot::Snapshot> earlier,
                                         const std::vector<size_t>& stops);
  /// Returns whether the result may be cached.
  bool record(snapshot::Provenance& provenance, const Stage& stage, Sightings seen) const;
  [[nodiscard]] std::string changed_input(size_t steps) const;
  [[nodiscard]] bool can_build_upon(const snapshot::Seeded& seeded, size_t done) const;
  [[nodiscard]] bool continues_folder(size_t step) const;
  void find_change();
  [[nodiscard]] std::vector<size_t> choose_stops(size_t done) const;

  void make_cluster(const postgres::Cluster& cluster);
  void give_up_storing(const SystemError& error);

  BuildOptions options_;
  const Recipe& recipe_;
  Timings& timings_;
  snapshot::Cache cache_;
  bool reads_;
  CacheUse use_;
  std::optional<FileLock> lock_;
  std::optional<snapshot::Cache::Draft> draft_;
  std::optional<snapshot::Packing> private_packing_;
  std::string last_read_;
  /// Keys whose newest snapshot holds other reads, and may serve again when those come back.
  std::set<std::string> outdated_;
  std::map<std::string, probe::FileState> inputs_;  ///< Of the steps, as the build found them.
  std::optional<Change> change_;  ///< Why there is a build, if this project has had one before.
};

}  // namespace mayfly::builder
