#pragma once

#include <functional>
#include <future>
#include <memory>

namespace mayfly::inline os {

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

}  // namespace mayfly::inline os
