#pragma once

#include <memory>

#include "builder/login.hpp"
#include "snapshot/snapshot.hpp"

namespace mayfly::builder {

/// Starts a server in two phases, so that it comes up while the databases' files are still being
/// restored or packed. Both the seeding server and the run's own start this way.
class Boot {
 public:
  /// It restores all but the databases' files from `source`. With none, the data directory must
  /// hold those already. The server is launched now if nothing can open the databases unasked: no
  /// background worker, and no client that knows the port.
  Boot(postgres::Cluster cluster, const snapshot::Manifest& manifest,
       postgres::ServerOptions options, Login login, const snapshot::Snapshot* source = nullptr);

  [[nodiscard]] bool is_early() const { return is_early_; }

  /// Call it once the databases are whole. It launches the server if that had to wait.
  postgres::Server& launch();

  /// After launch(): whether the server runs in the usual way from a snapshot, and finish() has no
  /// statement to run. Only a lack of resources can then make the start fail.
  [[nodiscard]] bool is_routine() const { return server_->is_held() && has_password_; }

  /// Waits until logging in would work, and hands the server over, for Server::admit_clients().
  /// After Interrupted it can be called again. `source` is the snapshot that the data directory
  /// equals, if there is one.
  std::unique_ptr<postgres::Server> finish(const snapshot::Snapshot* source);

  /// Leaves the data directory cleanly stopped.
  void cancel();

 private:
  void fill_in();

  postgres::Cluster cluster_;
  std::optional<snapshot::Seeded> seeded_;
  postgres::ServerOptions options_;
  Login login_;
  bool is_early_;
  bool has_password_ = false;
  std::unique_ptr<postgres::Server> server_;
};

}  // namespace mayfly::builder
