#pragma once

#include <string>

namespace mayfly::inline base {

/// Unguessable lower-case letters and digits, five bits each: safe in a URL, path or SQL name.
std::string random_token(size_t length);

}  // namespace mayfly::inline base
