#pragma once

#include "os/files.hpp"

namespace mayfly::cli {

/// Whether it is "-" or /dev/stdout.
bool is_standard_output(const fs::path& path);

/// Throws now, before any work is done, if `path` could not be written later. Empty is fine.
void check_output_file(const fs::path& path);

/// Writes a file that the user asked for; "-" is standard output, and empty is nowhere.
void write_output_file(const fs::path& path, std::string_view content);

}  // namespace mayfly::cli
