#pragma once

#include "results/profile.hpp"

// What would shorten a suite, each with the most that it can save.

namespace mayfly::results {

enum class Remedy {
  reset,
  named_databases,
  cached_migrations,
  fewer_connections,
  tmpfs,
  no_durability
};

/// Their names in JSON, in the order of Remedy.
inline constexpr std::array remedy_names{
    "reset", "named_databases", "cached_migrations", "fewer_connections", "tmpfs", "no_durability"};

struct Advice {
  Remedy remedy;
  double saves_at_most = 0;  ///< Seconds.
  std::string line;          ///< What to add; empty where that depends on the suite.
};

/// Seconds of the run. Nothing if the file calls were not seen, or were in RAM already.
std::optional<double> ram_saves_at_most(const Profile& profile);

/// Seconds of the run. Nothing if the file calls were not seen, or durability was off already.
std::optional<double> durability_saves_at_most(const Profile& profile);

/// The largest first, leaving out what could save only a trifle. It uses as much as the profile
/// has: without storage time it says nothing of storage.
std::vector<Advice> advise(const Profile& profile);

}  // namespace mayfly::results
