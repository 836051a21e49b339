#pragma once

#include <sys/types.h>

#include <thread>

#include "base/stopwatch.hpp"
#include "os/fd.hpp"

namespace mayfly::inline os {

/// Makes the end of a child process something that poll(2) can wait for. A pidfd would do that
/// without a thread, but Linux has those only since 5.3, and some containers deny them.
class EndWatch {
 public:
  /// The child must not be reaped before wait() has returned true.
  explicit EndWatch(pid_t child);

  /// Becomes readable when the child ends.
  [[nodiscard]] int fd() const { return ended_.get(); }

  /// Waits whatever signal arrives; without a limit if `timeout` is negative. Returns whether the
  /// child has ended.
  [[nodiscard]] bool wait(Seconds timeout) const noexcept;

 private:
  Fd ended_;
  std::jthread waiter_;
};

}  // namespace mayfly::inline os
