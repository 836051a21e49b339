#pragma once

#include <string_view>

// Paths that say by their name what is in them, and so how much a read of one counts.

namespace mayfly::builder {

/// The kernel's files, and what sets up a connection or names a user: they differ between machines
/// that give the same database. Also the time zones, which are part of the key.
bool describes_machine(std::string_view path);

/// What a runtime keeps to start sooner next time. It checks these against their sources itself.
bool is_runtime_cache(std::string_view path);

/// A package that is installed inside a project.
bool is_third_party(std::string_view path);

/// A program of the operating system's own packages.
bool is_system_program(std::string_view path);

}  // namespace mayfly::builder
