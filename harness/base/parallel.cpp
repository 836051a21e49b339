#include "base/parallel.hpp"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

namespace mayfly::inline base {

size_t processor_count() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return 1;
  return static_cast<size_t>(CPU_COUNT(&allowed));
}

size_t file_threads() {
  return std::min<size_t>(processor_count(), 4);
}

void parallel_for(size_t count, size_t threads, const std::function<void(size_t)>& body) {
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    try {
      for (size_t index = next++; index < count; index = next++) body(index);
    } catch (...) {
      next = count;
      throw;
    }
  };
  std::vector<std::future<void>> others;
  for (size_t i = 1; i < std::min(threads, count); ++i) {
    others.push_back(std::async(work));
  }
  work();
  for (auto& other : others) other.get();
}

}  // namespace mayfly::inline base
