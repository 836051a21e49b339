#pragma once

#include "os/environment.hpp"

namespace mayfly {

/// Carries the templates of --env to a command, so that `exec --fresh` can fill them in again.
constexpr const char* templates_variable = "MAYFLY_TEMPLATES";

/// Any names and values as one line of ASCII: NAME=VALUE&..., each percent-encoded.
std::string pack_pairs(const Environment& pairs);
Environment unpack_pairs(std::string_view line);

}  // namespace mayfly
