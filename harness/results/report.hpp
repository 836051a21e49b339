#pragma once

#include "results/document.hpp"
#include "results/result.hpp"

namespace mayfly::results {

Document report(const Result& result);

struct NamedResult {
  std::string name;
  Result result;
};

/// One column for each result. It draws no conclusion across them: their trials are not paired.
Document side_by_side(const std::vector<NamedResult>& results);

}  // namespace mayfly::results
