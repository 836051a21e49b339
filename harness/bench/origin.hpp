#pragma once

#include "results/measurements.hpp"

namespace mayfly::bench {

/// This machine and the time now. The version of PostgreSQL is left for a server to give.
results::Origin origin_now(std::string mayfly_version);

}  // namespace mayfly::bench
