#pragma once

#include <utility>

#include "results/result.hpp"

namespace mayfly::testing {

/// A variant's name, and its run time in each round.
using RunTimes = std::pair<std::string, std::vector<double>>;

/// A result of `compare` whose trials took only these run times. Each variant's `use` is
/// "use NAME".
results::Result result_of(const std::vector<RunTimes>& variants);

/// `result` as a comparison of runs, with each variant's share of every run in file calls.
results::Result with_file_calls(results::Result result, const std::vector<double>& shares);

}  // namespace mayfly::testing
