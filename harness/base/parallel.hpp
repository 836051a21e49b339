#pragma once

#include <cstddef>
#include <functional>

namespace mayfly::inline base {

/// The processors that this process may use.
size_t processor_count();

/// How many threads to read, write or delete files on. Beyond four, they wait for each other.
size_t file_threads();

/// Calls `body` for each index below `count`, on up to `threads` threads including this one.
/// The first exception stops the rest and is rethrown here.
void parallel_for(size_t count, size_t threads, const std::function<void(size_t)>& body);

}  // namespace mayfly::inline base
