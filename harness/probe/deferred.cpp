#include "probe/deferred.hpp"

#include "probe/embed.hpp"

namespace mayfly::probe {

MAYFLY_EMBED(deferred)

Preload for_deferred_files(int table, std::vector<int> others) {
  others.push_back(table);
  return {
      deferred_library(), {{"MAYFLY_DEFERRED_TABLE", std::to_string(table)}}, std::move(others)};
}

}  // namespace mayfly::probe
