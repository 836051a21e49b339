#pragma once

#include "os/files.hpp"

namespace mayfly::postgres {

/// Has libpq_handle() try the libpq of the installation at `prefix` before the system's, which a
/// machine with PostgreSQL only from conda does not have. It has no effect once one is loaded.
void prefer_libpq_of(const fs::path& prefix);

/// The handle for dlsym(3). libpq brings some twenty libraries with it. Linked, they would load
/// before main and delay every server's start; opened on demand, they load while the server starts.
void* libpq_handle();

}  // namespace mayfly::postgres
