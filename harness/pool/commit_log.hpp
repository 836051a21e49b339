#pragma once

#include <mutex>
#include <set>

#include "postgres/cluster.hpp"
#include "snapshot/snapshot.hpp"

namespace mayfly::pool {

/// Keeps the files of pg_xact that say which rows of a recycled database were committed. A server
/// that has run many transactions freezes the databases it knows and then deletes those files, but
/// it does not know of the snapshot or of saved states. They are kept as hard links, which follow
/// the server's writes and take no room until it deletes its own.
class CommitLog {
 public:
  /// What the server has deleted already comes from `snapshot`.
  CommitLog(const postgres::Cluster& cluster, const snapshot::Snapshot& snapshot);

  /// Keeps the files that exist now, for a state that has just been saved.
  void keep();

  /// Puts back those that the server has deleted. They then stay for as long as a database with
  /// such old rows exists.
  void restore();

 private:
  fs::path live_;
  fs::path kept_;
  std::mutex mutex_;
  std::set<std::string> names_;
};

}  // namespace mayfly::pool
