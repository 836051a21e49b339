#pragma once

#include <string>

#include "postgres/connection.hpp"
#include "sandbox/sandbox.hpp"

namespace mayfly::testing {

/// Options for a Sandbox in the test's own process, seeded with `sql`.
sandbox::SandboxOptions seeded_with(const std::string& sql);

std::string api_of(const sandbox::Sandbox& sandbox);

}  // namespace mayfly::testing
