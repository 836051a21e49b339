#pragma once

#include "postgres/server.hpp"

namespace mayfly::postgres {

/// mayfly's defaults for a server with `room` bytes to grow into, to go under the `given` settings.
Settings default_settings(const Settings& given, bool durable, std::uint64_t room);

}  // namespace mayfly::postgres
