#pragma once

#include <memory>
#include <mutex>

#include "postgres/cluster.hpp"
#include "probe/preload.hpp"
#include "snapshot/snapshot.hpp"

namespace mayfly::probe {
struct DeferredTable;
}

namespace mayfly::snapshot {

/// Lets a server restore each of a snapshot's database files when it first names it, so that a
/// start costs what the tests touch. Safe from several threads.
class DeferredFiles {
 public:
  /// The snapshot must outlive it, and the cluster's data directory must exist.
  DeferredFiles(const Snapshot& snapshot, const postgres::Cluster& cluster);
  DeferredFiles(const DeferredFiles&) = delete;
  DeferredFiles& operator=(const DeferredFiles&) = delete;
  ~DeferredFiles();

  /// What the server must be launched with.
  [[nodiscard]] probe::Preload preload() const;

  /// In place of restore_databases(). Throws DamagedSnapshot, for a large snapshot only if the
  /// damage is at its start.
  void defer_databases();

  /// Call it once the server has started, and before anything connects. Unless the server has shown
  /// that its file calls go through the library, it restores everything.
  void prove();

  /// If not, defer nothing more.
  [[nodiscard]] bool is_proven() const { return is_proven_; }

  /// Makes `base/OID` stand for the snapshot's folder `prefix`, of which it holds the files named
  /// in `present`, which is sorted. No database may be using the folder yet.
  void defer(std::uint32_t oid, std::string_view prefix, const std::vector<std::string>& present);

  /// Ends that, for a database that is about to be dropped. Any other oid is fine too.
  void forget(std::uint32_t oid);

  /// How many of its files are no longer deferred.
  size_t count_present(std::uint32_t oid);

  /// Makes every folder whole, so that a server without the library can use it.
  void restore_everything();

  [[nodiscard]] bool is_of(const Snapshot& snapshot) const { return &snapshot == &snapshot_; }

  /// Whether the server was refused a file that failed its checksum.
  [[nodiscard]] bool met_damage() const;

 private:
  void list_files();

  const Snapshot& snapshot_;
  std::span<const Snapshot::File> files_;
  Fd data_;
  Fd memory_;
  size_t bytes_;
  probe::DeferredTable* table_;
  bool is_proven_ = false;
  std::once_flag listed_;
  std::mutex mutex_;  ///< For taking and freeing the table's entries.
};

}  // namespace mayfly::snapshot
