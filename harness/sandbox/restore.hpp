#pragma once

#include "postgres/cluster.hpp"
#include "sandbox/snapshot.hpp"

namespace mayfly {

/// Fills the cluster's empty data directory with all that a postmaster needs to start: everything
/// but the files in `base/`.
void restore_shared_files(const Snapshot& snapshot, const Cluster& cluster);

/// Adds the files in `base/`.
void restore_databases(const Snapshot& snapshot, const Cluster& cluster);

}  // namespace mayfly
