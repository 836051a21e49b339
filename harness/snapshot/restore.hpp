#pragma once

#include "postgres/cluster.hpp"
#include "snapshot/snapshot.hpp"

namespace mayfly::snapshot {

/// Fills the cluster's empty data directory with all but the databases' own files. That is enough
/// for a server to start on, as long as nothing opens a database.
void restore_shared_files(const Snapshot& snapshot, const postgres::Cluster& cluster);

/// Adds the databases' files, but for their caches of the catalog.
void restore_databases(const Snapshot& snapshot, const postgres::Cluster& cluster);

/// A starting server deletes its caches of the catalog in case it must recover, and the first
/// connection spends milliseconds making them again. A snapshot needs no recovery, so this puts
/// them back. Call it once the server is ready, and only if nothing can have connected yet.
void restore_catalog_caches(const Snapshot& snapshot, const postgres::Cluster& cluster);

/// Throws the DamagedSnapshot that restoring them would.
void check_catalog_caches(const Snapshot& snapshot);

}  // namespace mayfly::snapshot
