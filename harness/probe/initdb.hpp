#pragma once

#include "probe/preload.hpp"

namespace mayfly::probe {

/// Lets initdb run under a user id with no passwd entry, and keeps its shared memory in `folder`.
/// It also makes collations for `locale`, if that is not empty, which `locale -a` does not list.
Preload for_initdb(const fs::path& folder, const std::string& locale);

}  // namespace mayfly::probe
