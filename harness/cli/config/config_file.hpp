#pragma once

#include "cli/config/config_keys.hpp"

namespace mayfly::cli {

/// mayfly.yaml in the working directory, or empty.
fs::path find_config_file();

/// Sets what the file says, but for the keys in `replaced`. Throws an Error that names the line.
void apply_config_file(const fs::path& path, const std::vector<const ConfigKey*>& replaced,
                       Config& config);

}  // namespace mayfly::cli
