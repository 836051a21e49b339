#include "probe/hold.hpp"

#include <sys/epoll.h>
#include <sys/socket.h>

#include <array>

#include "os/signals.hpp"
#include "probe/embed.hpp"

namespace mayfly::probe {

MAYFLY_EMBED(hold)

Hold::Hold(Fd listener)
    : listener_(std::move(listener)), poller_(listener_ ? epoll_create1(EPOLL_CLOEXEC) : -1) {
  std::array<int, 2> ends{};
  if ((listener_ && !poller_) ||
      socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw_errno("cannot prepare the server's start");
  channel_ = Fd(ends[0]);
  servers_channel_ = Fd(ends[1]);
}

Preload Hold::preload() const {
  Preload wanted{hold_library()};
  const auto pass = [&](const char* variable, const Fd& fd) {
    if (!fd) return;
    wanted.variables[variable] = std::to_string(fd.get());
    wanted.descriptors.push_back(fd.get());
  };
  pass("MAYFLY_HOLD_CHANNEL", servers_channel_);
  pass("MAYFLY_HOLD_LISTENER", listener_);
  pass("MAYFLY_HOLD_POLLER", poller_);
  return wanted;
}

bool Hold::has_caught(int ended) const {
  return wait_for({{channel_.get()}, {ended}}) == 0;
}

void Hold::let_start() const {
  write_all(channel_.get(), " ");
}

void Hold::admit_clients() const {
  epoll_event readable{.events = EPOLLIN};
  if (listener_ && epoll_ctl(poller_.get(), EPOLL_CTL_ADD, listener_.get(), &readable) != 0)
    throw_errno("cannot hand the server its clients");
}

}  // namespace mayfly::probe
