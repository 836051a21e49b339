#pragma once

#include "cli/config/config_keys.hpp"

namespace mayfly::cli {

/// Sets what the file says, but for the keys in `replaced`. Throws an Error that names the line.
void apply_config_file(const fs::path& path, const std::vector<const ConfigKey*>& replaced,
                       Config& config);

/// The same for the text of a file at `path`, which need not exist.
void apply_config_text(std::string text, const fs::path& path,
                       const std::vector<const ConfigKey*>& replaced, Config& config);

}  // namespace mayfly::cli
