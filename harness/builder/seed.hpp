#pragma once

#include <span>

#include "builder/boot.hpp"
#include "builder/spec.hpp"
#include "fixture/load.hpp"

namespace mayfly::builder {

/// One stretch of seeding: a server on the cluster, for as long as it takes to load some steps.
class Seeding {
 public:
  /// Starts the server. `before` is the manifest of what the data directory holds; after initdb
  /// alone, the user and the databases are made first. With `earlier`, the empty data directory is
  /// filled from that snapshot.
  Seeding(const postgres::Cluster& cluster, const SnapshotSpec& spec, bool socket_only,
          const snapshot::Manifest& before, const snapshot::Snapshot* earlier);

  struct Result {
    snapshot::Seeded seeded;
    fixture::LoadFindings findings;
  };

  /// Loads the steps and tells the server to stop. Throws OutOfRoom if the storage has filled up.
  Result load(std::span<const fixture::Step> steps);

  /// Waits until the data directory is cleanly stopped.
  void finish() { server_->shut_down(); }

 private:
  void prepare() const;
  [[nodiscard]] fixture::LoadTargets targets() const;
  [[nodiscard]] snapshot::Seeded describe() const;

  const postgres::Cluster& cluster_;
  const SnapshotSpec& spec_;
  std::optional<snapshot::Seeded> before_;
  Login login_;
  std::unique_ptr<postgres::Server> server_;
};

}  // namespace mayfly::builder
