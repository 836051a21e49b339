#include "probe/settings.hpp"

#include "probe/embed.hpp"

namespace mayfly::probe {

MAYFLY_EMBED(settings)

Preload for_custom_settings() {
  return {settings_library()};
}

}  // namespace mayfly::probe
