#pragma once

#include <memory>

#include "builder/login.hpp"
#include "snapshot/snapshot.hpp"

namespace mayfly::builder {

/// Starts a server in two phases, so that it comes up while the databases' files are still being
/// restored or packed. Both the seeding server and the run's own start this way.
class Boot {
 public:
  /// The data directory must hold all but the databases' files. The server is launched now if
  /// nothing can open those unasked: no background worker, and no client that knows the port.
  Boot(postgres::Cluster cluster, const snapshot::Manifest& manifest,
       postgres::ServerOptions options, Login login);

  [[nodiscard]] bool is_early() const { return is_early_; }

  /// Call it once the databases are whole. It launches the server if that had to wait.
  postgres::Server& launch();

  /// Waits until clients can log in, and hands the server over. `source` is the snapshot that the
  /// data directory equals, if there is one.
  std::unique_ptr<postgres::Server> finish(const snapshot::Snapshot* source);

  /// Leaves the data directory cleanly stopped.
  void cancel();

 private:
  postgres::Cluster cluster_;
  std::optional<snapshot::Seeded> seeded_;
  postgres::ServerOptions options_;
  Login login_;
  bool is_early_;
  bool has_password_ = false;
  std::unique_ptr<postgres::Server> server_;
};

}  // namespace mayfly::builder
