#pragma once

#include <span>

#include "sandbox/options.hpp"

namespace mayfly {

/// Whether a server of a seeded snapshot reads no database until a client connects.
bool is_idle(const Snapshot& snapshot, const Cluster& cluster);

/// Starts a server on the cluster, makes the user and the database if `is_new`, loads `steps`, and
/// stops cleanly. Returns the notes for a snapshot of the result.
/// With `earlier`, a snapshot of a seeded cluster, the empty data directory is filled from that.
Snapshot::Notes seed(const Cluster& cluster, const SandboxOptions& options,
                     std::span<const Step> steps, bool is_new, const Snapshot* earlier);

}  // namespace mayfly
