#include "os/interruptibly.hpp"

#include <sys/eventfd.h>

#include <thread>

#include "base/error.hpp"
#include "os/fd.hpp"
#include "os/signals.hpp"

namespace mayfly::inline os {

void wait_for_thread(std::function<void()> body) {
  const auto done = std::make_shared<Fd>(eventfd(0, EFD_CLOEXEC));
  if (!*done) throw_errno("cannot wait for a thread");
  std::thread([body = std::move(body), done] {
    body();
    eventfd_write(done->get(), 1);
  }).detach();
  wait_for({{done->get()}});
}

}  // namespace mayfly::inline os
