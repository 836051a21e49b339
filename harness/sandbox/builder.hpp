#pragma once

#include <optional>

#include "sandbox/recipe.hpp"
#include "sandbox/timings.hpp"

namespace mayfly {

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

  /// Fills the cluster's empty data directory, starting from as much as the cache has, and
  /// returns a snapshot of it.
  Snapshot build(const Cluster& cluster);

  /// Drops the snapshot last read from the cache, whose content has failed its checksum.
  void discard_damaged(const DamagedSnapshot& damage);

  [[nodiscard]] CacheUse cache_use() const { return use_; }

 private:
  std::optional<Snapshot> read(const std::string& key);
  std::optional<Snapshot> read_or_lock(const std::string& key, std::optional<FileLock>& lock);
  std::optional<Snapshot> store(const std::string& key, const Cluster& cluster,
                                const Snapshot::Notes& notes);
  void restore(const Snapshot& snapshot, const Cluster& cluster);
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
};

}  // namespace mayfly
