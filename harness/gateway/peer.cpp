#include "gateway/peer.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

namespace mayfly::gateway {

void Peer::receive() {
  // The buffer starts small, as most connections never carry much, and doubles when a read fills
  // it.
  constexpr size_t first_size = 8 << 10;
  constexpr size_t bulk_size = 128 << 10;
  const bool was_filled = end_ == input_.size();
  std::memmove(input_.data(), input_.data() + start_, end_ - start_);
  end_ -= std::exchange(start_, 0);
  if (was_filled && (input_.size() < bulk_size || end_ == input_.size())) {
    input_.resize(std::max(first_size, 2 * input_.size()));
  }
  const ssize_t count = recv(fd(), input_.data() + end_, input_.size() - end_, MSG_DONTWAIT);
  if (count > 0) {
    end_ += count;
  } else if (count == 0 || (errno != EAGAIN && errno != EINTR)) {
    has_ended_ = true;
  }
}

std::string_view Peer::take(size_t count) {
  const std::string_view taken = input().substr(0, count);
  start_ += taken.size();
  return taken;
}

void Peer::flush() {
  if (output_.empty()) return;
  const ssize_t count = ::send(fd(), output_.data(), output_.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  if (count >= 0) {
    output_.erase(0, count);
  } else if (errno != EAGAIN && errno != EINTR) {
    is_broken_ = true;
    output_.clear();
  }
}

void Peer::await_input(size_t count, std::optional<Seconds> limit, int owner) {
  while (input().size() < count) {
    if (has_ended_) throw Disconnected();
    flush();
    std::array<pollfd, 2> polled{
        {{fd(), static_cast<short>(POLLIN | (output_.empty() ? 0 : POLLOUT)), 0}, {owner, 0, 0}}};
    if (poll(polled.data(), polled.size(), poll_milliseconds(limit)) == 0) throw Disconnected();
    if (polled[1].revents != 0) throw Disconnected();
    receive();
  }
}

void Peer::await_flush(Seconds limit) {
  for (flush(); !output_.empty(); flush()) {
    pollfd polled{fd(), POLLOUT, 0};
    if (poll(&polled, 1, poll_milliseconds(limit)) == 0) return;
  }
}

int poll_milliseconds(std::optional<Seconds> limit) {
  return limit ? static_cast<int>(std::ceil(std::max(0.0, limit->count()) * 1000)) : -1;
}

}  // namespace mayfly::gateway
