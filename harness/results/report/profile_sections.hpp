#pragma once

#include "results/profile.hpp"
#include "results/render/document.hpp"

// The parts of a profile's report.

namespace mayfly::results {

constexpr const char* no_connection_text =
    "The command made no connection to this server. Check that it takes its database from "
    "DATABASE_URL or the PG* variables, or name its own variables with --env.";

/// "1.20 s (10%)".
std::string seconds_and_share(double seconds, double whole);

/// One line in the account of a profile's time.
struct TimePart {
  std::string label;
  double seconds = 0;       ///< For the database, summed over its sessions.
  double wall_seconds = 0;  ///< These add up to the total.
  std::optional<std::uint64_t> count;
  ShareChart::Owner owner = ShareChart::Owner::database;
};

std::vector<TimePart> time_parts(const Profile& profile);

Section division_section(const Profile& profile);

/// The first `count` statements; no blocks if there are none.
Section statement_section(const Profile& profile, size_t count);

/// What the profile could not see.
Section unseen_section(const Profile& profile);

/// Each remedy with its ceiling and the line to add; none if nothing would help.
std::vector<Block> advice_blocks(const Profile& profile);

/// The answer in plain words, and what would help.
Section profile_findings(const Profile& profile);

}  // namespace mayfly::results
