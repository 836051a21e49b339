#pragma once

#include <string_view>
#include <vector>

#include "os/process/process.hpp"

namespace mayfly::probe {

/// One of the libraries in probe/libraries/, and what it needs to be told.
struct Preload {
  std::string_view library;  ///< Its bytes, from MAYFLY_EMBED.
  Environment variables;
  std::vector<int> descriptors;  ///< They keep their numbers in the program.
};

/// Makes `launch` load the library. Keep the result open until the program has started.
[[nodiscard]] Fd preload(Launch& launch, const Preload& wanted);

}  // namespace mayfly::probe
