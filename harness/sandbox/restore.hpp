#pragma once

#include "postgres/cluster.hpp"
#include "sandbox/snapshot.hpp"

namespace mayfly {

/// Fills the cluster's empty data directory with all that a postmaster needs to start: everything
/// but the files in `base/`.
void restore_shared_files(const Snapshot& snapshot, const Cluster& cluster);

/// Adds the files in `base/`.
void restore_databases(const Snapshot& snapshot, const Cluster& cluster);

/// A starting server deletes its caches of the catalog in case it must recover, and the first
/// connection spends milliseconds making them again. A snapshot needs no recovery, so this puts
/// them back. Call it once the server is ready and before anything has connected.
void restore_catalog_caches(const Snapshot& snapshot, const Cluster& cluster);

}  // namespace mayfly
