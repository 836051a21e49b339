#include "probe/gateway.hpp"

#include "probe/embed.hpp"

namespace mayfly::probe {

MAYFLY_EMBED(settings)
MAYFLY_EMBED(rewind)

std::vector<Preload> for_gateway() {
  return {{settings_library()}, {rewind_library()}};
}

}  // namespace mayfly::probe
