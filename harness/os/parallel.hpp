#pragma once

#include <cstddef>
#include <functional>
#include <future>
#include <memory>

namespace mayfly {

/// The processors that this process may use.
size_t processor_count();

/// How many threads to read, write or delete files on. Beyond four, they wait for each other.
size_t file_threads();

/// Calls `body` for each index below `count`, on up to `threads` threads including this one.
/// The first exception stops the rest and is rethrown here.
void parallel_for(size_t count, size_t threads, const std::function<void(size_t)>& body);

/// interruptibly(), for a `body` that neither throws nor returns anything.
void wait_for_thread(std::function<void()> body);

/// Runs `body`, which blocks where no signal reaches it, in a thread, and waits. If that throws
/// Interrupted, the thread is left behind, so `body` must own all that it uses.
template <typename Body>
auto interruptibly(Body body) {
  const auto task = std::make_shared<std::packaged_task<decltype(body())()>>(std::move(body));
  auto result = task->get_future();
  wait_for_thread([task] { (*task)(); });
  return result.get();
}

}  // namespace mayfly
