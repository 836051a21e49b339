#pragma once

#include "os/environment.hpp"

namespace mayfly::formats {

/// Any names and values as one line of ASCII: NAME=VALUE&..., each percent-encoded.
std::string pack_pairs(const Environment& pairs);
Environment unpack_pairs(std::string_view line);

}  // namespace mayfly::formats
