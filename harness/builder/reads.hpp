#pragma once

#include <optional>
#include <string>
#include <vector>

#include "builder/recipe.hpp"
#include "fixture/step/step.hpp"
#include "os/file_digest.hpp"
#include "snapshot/manifest.hpp"

// What counts of a path that a step has used, and whether that is still the same.

namespace mayfly::builder {

/// Stands for the installation's share folder in a recorded path, since the same packages may be
/// installed elsewhere next time. No real file is below it.
constexpr std::string_view share_mark = "/dev/null/";

/// What is at `path` now, in the way of `read`; zero if nothing is.
Digest current_digest(const snapshot::Read& read, const std::string& path,
                      const DigestMemory& digests);

/// Of the listing `read`, had the folder at `path` these names.
Digest digest_of_names(const snapshot::Read& read, const std::string& path,
                       std::vector<std::string> names);

/// A record for the step that has its place and nothing else yet.
snapshot::StepReads place_of(const fixture::Step& step, size_t index);

/// Names the first path that is no longer as the step found it, in a phrase such as "a.sql
/// changed". The project may have been moved or copied since.
std::optional<std::string> changed_read(const snapshot::StepReads& recorded, const Recipe& recipe);

}  // namespace mayfly::builder
