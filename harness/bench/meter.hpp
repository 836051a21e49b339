#pragma once

#include "probe/timing.hpp"
#include "results/measurements.hpp"
#include "sandbox/sandbox.hpp"

namespace mayfly::bench {

/// Reads what the timing probe sees in one server. It must outlive that server's Sandbox.
class Meter {
 public:
  /// `options`, for a server that loads the probe.
  [[nodiscard]] sandbox::SandboxOptions attach(sandbox::SandboxOptions options) const;

  /// Leaves out the file calls so far. With `follow_sessions`, the sessions that start from now on
  /// are followed statement by statement.
  void start(const sandbox::Sandbox& sandbox, bool follow_sessions);

  /// Since start(). Nothing where the probe cannot see the file calls.
  [[nodiscard]] std::optional<results::StorageTime> storage() const;

  /// Since start(). Nothing unless sessions are being followed.
  [[nodiscard]] std::optional<results::DatabaseTime> database() const;

 private:
  probe::Timing timing_;
  std::optional<results::StorageTime> at_start_;
};

/// Fills in the start-up, its parts and the use of the cache.
void record_startup(const sandbox::Sandbox& sandbox, results::Trial& trial);

}  // namespace mayfly::bench
