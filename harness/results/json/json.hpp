#pragma once

#include <string>
#include <string_view>
#include <variant>

#include "results/profile.hpp"

namespace mayfly::results {

/// Format 1: the result, with its comparisons and break-evens for scripts to read.
std::string result_json(const Result& result);

/// Format 1: the profile, with its ceilings and advice for scripts to read.
std::string profile_json(const Profile& profile);

/// Reads what either function wrote, in this or any earlier release. Of a result, only the
/// variants' names and their trials' seconds must be there. Throws an Error that says what is
/// wrong.
std::variant<Result, Profile> parse_record(std::string_view json);

}  // namespace mayfly::results
