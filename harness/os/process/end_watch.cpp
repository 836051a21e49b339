#include "os/process/end_watch.hpp"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/wait.h>

#include "base/error.hpp"

namespace mayfly::inline os {

EndWatch::EndWatch(pid_t child) : ended_(eventfd(0, EFD_CLOEXEC)) {
  if (!ended_) throw_errno("cannot watch process {}", child);
  try {
    waiter_ = std::jthread([child, ended = ended_.get()] {
      siginfo_t info{};
      while (waitid(P_PID, static_cast<id_t>(child), &info, WEXITED | WNOWAIT) != 0 &&
             errno == EINTR) {
      }
      eventfd_write(ended, 1);
    });
  } catch (const std::system_error& error) {
    throw SystemError(error.code().value(),
                      "cannot start a thread; raise the limit on processes (ulimit -u)");
  }
}

bool EndWatch::wait(Seconds timeout) const noexcept {
  pollfd polled{fd(), POLLIN, 0};
  int ready = 0;
  while ((ready = poll(&polled, 1, static_cast<int>(timeout.count() * 1000))) < 0 &&
         errno == EINTR) {
  }
  return ready > 0;
}

}  // namespace mayfly::inline os
