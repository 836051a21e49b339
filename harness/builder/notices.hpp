#pragma once

#include "base/notify.hpp"
#include "builder/watch.hpp"

// What the user is told about fixtures that may not do what was meant.

namespace mayfly::builder {

/// The files of a folder that could be taken for fixtures, and are not loaded.
void name_skipped_files(const Recipe& recipe, const Notify& notify);

/// Scripts after the first `done` that are empty, or that work in another database.
void name_surprises(const Recipe& recipe, size_t done, const Notify& notify);

/// Why the steps cannot be cached, if they cannot.
void name_obstacle(const Sightings& seen, const Recipe& recipe, const Notify& notify);

/// Throws if the fixtures have filled another database than the tests'.
void check_not_empty(const snapshot::Seeded& seeded, const SnapshotSpec& spec,
                     const Notify& notify);

}  // namespace mayfly::builder
