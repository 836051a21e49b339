#include "probe/initdb.hpp"

#include "probe/embed.hpp"

namespace mayfly::probe {

MAYFLY_EMBED(initdb)

Preload for_initdb(const fs::path& folder, const std::string& locale) {
  return {initdb_library(), {{"MAYFLY_SHARED_MEMORY", folder}, {"MAYFLY_LOCALE", locale}}};
}

}  // namespace mayfly::probe
