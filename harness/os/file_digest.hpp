#pragma once

#include "base/digest.hpp"
#include "os/files.hpp"

namespace mayfly::inline os {

/// Reads in constant memory. Throws Interrupted.
Digest digest_of_file(const fs::path& path);

}  // namespace mayfly::inline os
