#pragma once

#include "probe/preload.hpp"

namespace mayfly::probe {

/// Makes a server copy a database's file when it first names it. `table` is the file that holds the
/// DeferredTable, and `others` are the descriptors that the table names.
Preload for_deferred_files(int table, std::vector<int> others);

}  // namespace mayfly::probe
