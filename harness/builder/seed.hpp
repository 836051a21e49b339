#pragma once

#include <span>

#include "builder/boot.hpp"
#include "builder/watch.hpp"

namespace mayfly::builder {

/// One stretch of seeding: a server on the cluster, for as long as it takes to load some steps.
class Seeding {
 public:
  /// Starts the server. `before` is the manifest of what the data directory holds, the first `done`
  /// steps; after initdb alone, the user and the databases are made first. With `earlier`, the
  /// empty data directory is filled from that snapshot.
  Seeding(const postgres::Cluster& cluster, const Recipe& recipe, size_t done, bool socket_only,
          const snapshot::Manifest& before, const snapshot::Snapshot* earlier);

  /// Loads some of the recipe's steps. This and seal() throw OutOfRoom if the storage has filled
  /// up.
  void load(std::span<const fixture::Step> steps, const Notify& notify);

  /// As in Seeded, for what has been loaded so far.
  [[nodiscard]] bool survives_restart() const;
  [[nodiscard]] bool leaves_session() const { return findings_.leaves_session; }

  struct Result {
    snapshot::Seeded seeded;
    Sightings seen;
  };

  /// Makes the cluster ready for tests, and tells the server to stop.
  Result seal();

  /// Waits until the data directory is cleanly stopped.
  void finish() { server_->shut_down(); }

 private:
  void explain_failure(const std::function<void()>& work);
  void prepare() const;
  void restore_login() const;
  [[nodiscard]] fixture::LoadTargets targets() const;
  [[nodiscard]] bool survives_restart(postgres::Connection& admin) const;
  [[nodiscard]] snapshot::Seeded describe();

  const postgres::Cluster& cluster_;
  const Recipe& recipe_;
  const SnapshotSpec& spec_;
  std::optional<snapshot::Seeded> before_;
  Watch watch_;
  fixture::LoadTargets targets_;  ///< Empty until the first load().
  fixture::LoadFindings findings_;
  Login login_;
  std::unique_ptr<postgres::Server> server_;
};

}  // namespace mayfly::builder
