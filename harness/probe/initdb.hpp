#pragma once

#include "probe/preload.hpp"

namespace mayfly::probe {

/// Lets initdb run under a user id with no passwd entry, and keeps its shared memory in `folder`.
Preload for_initdb(const fs::path& folder);

}  // namespace mayfly::probe
