#pragma once

#include <functional>
#include <string>

namespace mayfly::inline base {

/// Takes a line that the user should see.
using Notify = std::function<void(const std::string&)>;

}  // namespace mayfly::inline base
