#pragma once

#include <span>

#include "sandbox/options.hpp"

namespace mayfly {

/// Starts a server on the cluster, loads `steps`, and stops cleanly. Returns the notes for a
/// snapshot of the result. `before` has those of the last seeding; with none, the user and the
/// database are made first. With `earlier`, its snapshot, the empty data directory is filled from
/// that.
Snapshot::Notes seed(const Cluster& cluster, const SandboxOptions& options,
                     std::span<const Step> steps, const Snapshot::Notes& before,
                     const Snapshot* earlier, const std::function<void()>& while_stopping);

}  // namespace mayfly
