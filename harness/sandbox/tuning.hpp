#pragma once

#include "postgres/server.hpp"

namespace mayfly {

/// mayfly's defaults for a server with `room` bytes to grow into.
Settings default_settings(bool durable, std::uint64_t room);

}  // namespace mayfly
