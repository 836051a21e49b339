#pragma once

#include "base/stopwatch.hpp"
#include "builder/recipe.hpp"
#include "fixture/load.hpp"
#include "snapshot/manifest.hpp"

// A key covers the files that the steps name. A snapshot's provenance covers the files that those
// include, and the time.

namespace mayfly::builder {

/// Why a snapshot cannot serve a recipe.
struct Change {
  std::string text;
  size_t step = 0;  ///< The steps before this one are not affected.
};

/// Steps `first` up to `end`, loaded in one go.
struct Stage {
  size_t first = 0;
  size_t end = 0;
  snapshot::Time started;
};

/// Adds a stage to the provenance of the snapshot that it was built upon.
void record_stage(snapshot::Provenance& provenance, const Recipe& recipe, const Stage& stage,
                  const fixture::LoadFindings& findings);

/// An included file that differs from what a snapshot with one of the recipe's keys was made from.
std::optional<Change> changed_include(const snapshot::Provenance& provenance, const Recipe& recipe);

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
