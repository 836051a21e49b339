#pragma once

#include "probe/preload.hpp"

namespace mayfly::probe {

/// They make the backends of a server answer the questions of libraries/questions.hpp.
std::vector<Preload> for_gateway();

}  // namespace mayfly::probe
