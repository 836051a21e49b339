#pragma once

#include <span>

#include "sandbox/options.hpp"

namespace mayfly {

/// Starts a server on the cluster, makes the user and the database if `is_new`, loads `steps`, and
/// stops cleanly. Returns the notes for a snapshot of the result.
Snapshot::Notes seed(const Cluster& cluster, const SandboxOptions& options,
                     std::span<const Step> steps, bool is_new);

}  // namespace mayfly
