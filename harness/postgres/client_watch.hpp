#pragma once

#include <sys/types.h>

#include <cstdint>

namespace mayfly::postgres {

/// Tells whether a server has had a client, from what the kernel knows of its postmaster's
/// children. Asking the server itself would add a connection's milliseconds to every run.
class ClientWatch {
 public:
  explicit ClientWatch(pid_t postmaster);

  /// True only if it is certain that nothing has connected since the constructor.
  [[nodiscard]] bool saw_no_client() const;

 private:
  pid_t postmaster_;
  std::uint64_t faults_before_;
};

}  // namespace mayfly::postgres
