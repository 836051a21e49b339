#include "probe/initdb.hpp"

#include "probe/embed.hpp"

namespace mayfly::probe {

MAYFLY_EMBED(initdb)

Preload for_initdb(const fs::path& folder) {
  return {initdb_library(), {{"MAYFLY_SHARED_MEMORY", folder}}};
}

}  // namespace mayfly::probe
