#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "base/stopwatch.hpp"
#include "os/file_lock.hpp"
#include "snapshot/packing.hpp"

namespace mayfly::snapshot {

constexpr std::uint64_t default_cache_limit = std::uint64_t{2} << 30;

struct CacheOptions {
  fs::path folder;  ///< Empty for no cache.
  std::uint64_t limit = default_cache_limit;
  /// For a snapshot that may hold the time at which it was made.
  Seconds max_age = std::chrono::hours(1);
};

/// MAYFLY_CACHE_DIR, else $XDG_CACHE_HOME/mayfly, else ~/.cache/mayfly; empty if there is no home.
/// Root passes over a folder that is another user's, for the one in its own home.
fs::path default_cache_folder();

/// The table for a DigestMemory; empty if there is no cache.
fs::path digest_table(const CacheOptions& options);

/// Snapshots by key, in one folder that any number of processes share. It touches no file there
/// but `KEY.snapshot`, `KEY.partial`, `mayfly.lock` and `mayfly.digests`.
class Cache {
 public:
  struct Entry {
    std::string key;
    fs::path path;
    std::uint64_t bytes = 0;
    std::chrono::system_clock::time_point used;
  };

  explicit Cache(CacheOptions options) : options_(std::move(options)) {}

  /// Marks the snapshot as used. Throws DamagedSnapshot, after deleting it.
  [[nodiscard]] std::optional<Snapshot> find(const std::string& key) const;

  /// Waits until no one else builds `key`. Throws SystemError if the folder cannot be written.
  [[nodiscard]] FileLock lock(const std::string& key) const;

  /// A snapshot that is being packed into the cache. Unless it is published, nothing of it stays.
  class Draft {
   public:
    /// Does the first phase of Packing. Hold lock(key) for as long as this lives.
    Draft(const Cache& cache, std::string key, const fs::path& data, Manifest manifest);
    Draft(const Draft&) = delete;
    Draft& operator=(const Draft&) = delete;
    ~Draft();

    /// Packs the rest, gives the file its name, and prunes the cache.
    Snapshot publish();

   private:
    const Cache& cache_;
    std::string key_;
    std::optional<Packing> packing_;
  };

  void discard(const std::string& key) const;

  /// Snapshots of one key differ in what their steps read, as two branches of a project do. These
  /// are the keys under which they are kept: `key` itself for the newest, then the older ones.
  static std::vector<std::string> variants(const std::string& key);

  /// Makes room for a new snapshot of `key`. The oldest variant goes. Hold lock(key).
  void set_aside(const std::string& key) const;

  /// The most recently used first.
  [[nodiscard]] std::vector<Entry> entries() const;

  /// Nothing for a snapshot that is gone or damaged. It does not count as a use.
  static std::optional<Manifest> manifest_of(const Entry& entry);

  /// Deletes the leftovers of killed builds, and the least recently used snapshots beyond the
  /// limit. The latest stays whatever its size. Returns the snapshots that went.
  std::vector<Entry> prune() const;

  /// Deletes every snapshot. Runs that have one open are not disturbed.
  std::vector<Entry> clear() const;

 private:
  [[nodiscard]] fs::path path_of(const std::string& key, std::string_view suffix) const;
  [[nodiscard]] std::vector<std::string> keys(std::string_view suffix) const;
  [[nodiscard]] std::vector<Entry> remove(std::vector<Entry> entries) const;

  CacheOptions options_;
};

}  // namespace mayfly::snapshot
