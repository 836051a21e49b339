#pragma once

#include "postgres/server.hpp"
#include "sandbox/snapshot.hpp"

namespace mayfly {

/// Whether a server may start while the databases of a seeded snapshot are still being restored or
/// packed. Nothing may open them meanwhile: no background worker, and no client that knows the
/// port.
bool can_start_early(const Snapshot::Notes& notes, const Cluster& cluster, const Network& network);

/// Fills the cluster's empty data directory, but for the caches of the catalog.
void restore(const Snapshot& snapshot, const Cluster& cluster,
             const Snapshot::Meanwhile& meanwhile = {});

/// A starting server deletes its caches of the catalog in case it must recover, and the first
/// connection spends milliseconds making them again. A snapshot needs no recovery, so this puts
/// them back. Call it once a server that started early is ready, and before anything connects.
void restore_catalog_caches(const Snapshot& snapshot, const Cluster& cluster);

}  // namespace mayfly
