#pragma once

#include "probe/preload.hpp"

namespace mayfly::probe {

/// Makes each backend of a server answer the question of libraries/settings_question.hpp.
Preload for_custom_settings();

}  // namespace mayfly::probe
