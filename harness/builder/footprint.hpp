#pragma once

#include <span>

#include "builder/recipe.hpp"
#include "probe/reads.hpp"
#include "snapshot/manifest.hpp"

namespace mayfly::builder {

/// The seeding server, whose files and connections are no input of a step.
struct OwnServer {
  std::string folder;  ///< Of the cluster, as a canonical path.
  int port = 0;
  std::uint64_t socket_inode = 0;
  Environment environment;  ///< As a command gets it.
};

/// What the events of one step add up to.
struct Footprint {
  snapshot::StepReads reads;
  std::string unknown;  ///< Why it may depend on more than that, as in "it runs a shell command".
  std::string changed;  ///< A path that is no longer as the step found it.
  /// It may have got the time where the server's breakpoints do not see: from a program, or
  /// through an extension.
  bool has_other_clock = false;
};

/// Reads the files that the events name. Call it when the step is done.
Footprint footprint_of(std::span<const probe::Event> events, const Recipe& recipe, size_t step,
                       const OwnServer& server);

}  // namespace mayfly::builder
