#pragma once

#include <optional>

#include "sandbox/provenance.hpp"
#include "sandbox/timings.hpp"

namespace mayfly {

/// About what a cluster without fixtures takes.
constexpr std::uint64_t empty_cluster_bytes = 32 << 20;

enum class CacheUse { hit, miss, off };

/// "hit", "miss" or "off".
std::string cache_use_name(CacheUse use);

/// Gets the snapshot of a recipe: from the cache, or by building it. A cache that fails costs one
/// line to the user, never the run.
class Builder {
 public:
  Builder(const SandboxOptions& options, const Recipe& recipe, Timings& timings);

  /// The cached snapshot, after any build of it that is under way. If there is none, other
  /// processes now wait for this Builder's build().
  std::optional<Snapshot> find();

  /// A guess at the room that build() needs.
  [[nodiscard]] std::uint64_t expected_bytes() const;

  struct Built {
    Snapshot::Notes notes;
    std::optional<Snapshot> snapshot;  ///< Nothing if the result was not cached.
  };

  /// Fills the cluster's empty data directory, starting from as much as the cache has. `meanwhile`
  /// is for the packing of the result.
  Built build(const Cluster& cluster, const Snapshot::Meanwhile& meanwhile);

  /// Drops the snapshot last read from the cache, whose content has failed its checksum.
  void discard_damaged(const DamagedSnapshot& damage);

  [[nodiscard]] CacheUse cache_use() const { return use_; }

 private:
  /// Nothing for a snapshot that is absent, damaged or stale.
  std::optional<Snapshot> read(const std::string& key);
  std::optional<Snapshot> read_or_lock(const std::string& key, std::optional<FileLock>& lock);
  std::optional<Snapshot> store(const std::string& key, const Cluster& cluster,
                                const Snapshot::Notes& notes, const Snapshot::Meanwhile& meanwhile);
  std::optional<Snapshot> store_stage(size_t steps, const Cluster& cluster,
                                      const Snapshot::Notes& notes,
                                      const Snapshot::Meanwhile& meanwhile);
  [[nodiscard]] bool is_current(size_t steps, const Snapshot::Notes& notes,
                                const Recipe& now) const;
  void find_change();
  void announce(size_t done) const;
  [[nodiscard]] std::vector<size_t> stops(size_t done, size_t cachable) const;
  void check_not_empty(const Snapshot::Notes& notes) const;

  void make_cluster(const Cluster& cluster);
  void give_up_storing(const SystemError& error);

  const SandboxOptions& options_;
  const Recipe& recipe_;
  Timings& timings_;
  Cache cache_;
  bool reads_;
  CacheUse use_;
  std::optional<FileLock> lock_;
  std::string last_read_;
  std::optional<Change> change_;  ///< Why there is a build, if this project has had one before.
};

}  // namespace mayfly
