#pragma once

#include "results/profile.hpp"
#include "results/render/document.hpp"

namespace mayfly::results {

Document report(const Result& result);
Document report(const Profile& profile);

template <typename Record>
struct Named {
  std::string name;
  Record record;
};

/// One column for each. It draws no conclusion across them: they were not measured in turns.
Document side_by_side(const std::vector<Named<Result>>& results);
Document side_by_side(const std::vector<Named<Profile>>& profiles);

}  // namespace mayfly::results
