#include "os/parallel.hpp"

#include <sched.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <atomic>
#include <thread>
#include <vector>

#include "os/error.hpp"
#include "os/fd.hpp"
#include "os/signals.hpp"

namespace mayfly {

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

void wait_for_thread(std::function<void()> body) {
  const auto done = std::make_shared<Fd>(eventfd(0, EFD_CLOEXEC));
  if (!*done) throw_errno("cannot wait for a thread");
  std::thread([body = std::move(body), done] {
    body();
    eventfd_write(done->get(), 1);
  }).detach();
  wait_for({{done->get()}});
}

}  // namespace mayfly
