#pragma once

#include <string>
#include <string_view>

#include "results/result.hpp"

namespace mayfly::results {

/// Format 1: the result, with its comparisons and break-evens for scripts to read.
std::string result_json(const Result& result);

/// Reads what result_json() wrote, in this or any earlier release. Only the variants' names and
/// their trials' seconds must be there. Throws an Error that says what is wrong.
Result parse_result(std::string_view json);

}  // namespace mayfly::results
