#pragma once

#include "base/stopwatch.hpp"
#include "builder/recipe.hpp"
#include "builder/watch.hpp"
#include "snapshot/manifest.hpp"

// A key covers the files that the steps name. A snapshot's provenance covers what else they were
// seen to read, and the time.

namespace mayfly::builder {

/// Why a snapshot cannot serve a recipe.
struct Change {
  std::string text;
  size_t step = 0;  ///< The steps before this one are not affected.
};

/// The steps up to `end` that one server has loaded.
struct Stage {
  size_t end = 0;
  snapshot::Time started;
};

/// Adds a stage to the provenance of the snapshot that it was built upon.
void record_stage(snapshot::Provenance& provenance, const Recipe& recipe, const Stage& stage,
                  Sightings seen);

/// A path that is no longer as a snapshot with one of the recipe's keys found it.
std::optional<Change> changed_path(const snapshot::Provenance& provenance, const Recipe& recipe);

/// The same for the variables that this process has inherited.
std::optional<Change> changed_environment(const snapshot::Provenance& provenance,
                                          const Recipe& recipe);

/// changed_path() or else expiry(), for a server that another process has started.
std::optional<Change> staleness(const snapshot::Provenance& provenance, const Recipe& recipe,
                                Seconds max_age);

/// Set if the snapshot may hold a "now" that is older than `max_age`, or, with a limit under a day,
/// from another day in UTC.
std::optional<Change> expiry(const snapshot::Provenance& provenance, Seconds max_age,
                             snapshot::Time now);

/// Whether the snapshot was made from the same list of fixtures, maybe before an edit.
bool is_of_same_project(const snapshot::Provenance& provenance, const Recipe& recipe);

/// What tells the recipe from such a snapshot's.
Change difference(const snapshot::Provenance& provenance, const Recipe& recipe);

/// Of the snapshot that initdb has just made.
snapshot::Provenance cluster_provenance(const Recipe& recipe);

}  // namespace mayfly::builder
