#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "sandbox/recipe.hpp"

// A snapshot's notes say what made it. A key covers the files that the steps name; the notes cover
// the files that those include, which only parsing finds, and the time.

namespace mayfly {

using Time = std::chrono::system_clock::time_point;

/// Why a snapshot cannot serve a recipe.
struct Change {
  std::string text;
  size_t step = 0;  ///< The steps before this one are not affected.
};

/// Steps `first` up to `end`, loaded in one go.
struct Stage {
  size_t first = 0;
  size_t end = 0;
  Time started;
};

/// Adds to `notes`, which loading gave, what made the snapshot. `earlier` are the notes of the one
/// that it was built upon.
void record_provenance(Snapshot::Notes& notes, const Snapshot::Notes& earlier, const Recipe& recipe,
                       const Stage& stage);

/// An included file that differs from what a snapshot with one of the recipe's keys was made from.
std::optional<Change> changed_include(const Snapshot::Notes& notes, const Recipe& recipe);

/// Set if the snapshot may hold a "now" that is older than `max_age`, or, with a limit under a day,
/// from another day in UTC.
std::optional<Change> expiry(const Snapshot::Notes& notes, Seconds max_age, Time now);

/// Whether the snapshot was made for the same fixtures of the same project.
bool is_forerunner(const Snapshot::Notes& notes, const Recipe& recipe);

/// What tells the recipe from such a snapshot's.
Change difference(const Snapshot::Notes& notes, const Recipe& recipe);

/// For `mayfly cache list`.
struct Description {
  std::string made_from;
  std::optional<Time> made;
  bool holds_time = false;
};

Description description_of(const Snapshot::Notes& notes);

/// Records that initdb made the snapshot.
Snapshot::Notes cluster_notes(const Recipe& recipe, const std::string& locale);

}  // namespace mayfly
