#pragma once

#include <string>

// What a program's file tells of work that the preloaded libraries cannot see.

namespace mayfly::probe {

/// Whether it reads files without the C library's help, as a static program and one in Go do.
/// False for a script, which stands or falls with its interpreter.
bool bypasses_c_library(const std::string& path);

/// Whether a library of the server's can ask it for the time by a function that has no breakpoint,
/// because the server calls that function all the time itself.
bool asks_server_for_time(const std::string& path);

}  // namespace mayfly::probe
