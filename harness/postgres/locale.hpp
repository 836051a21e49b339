#pragma once

#include <optional>
#include <string>

#include "os/files.hpp"

namespace mayfly::postgres {

/// Compiles the locale into `folder`, for LOCPATH, if the host has not generated it. Returns the
/// name that `locale -a` would give it; nothing if the host has it. Throws an Error with the remedy
/// if it cannot be compiled.
std::optional<std::string> compile_missing_locale(const std::string& name, const fs::path& folder);

}  // namespace mayfly::postgres
