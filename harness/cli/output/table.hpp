#pragma once

#include "base/layout.hpp"

namespace mayfly::cli {

using Table = TextRows;

}  // namespace mayfly::cli
