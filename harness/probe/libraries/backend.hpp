#pragma once

#include <arpa/inet.h>
#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <cstring>

#include "probe/libraries/questions.hpp"

// How a library in a backend takes the questions of questions.hpp, and answers them.

namespace mayfly::probe {

/// The text of a simple query that is all that has arrived, as a question is. Otherwise empty.
inline std::string_view lone_query(const char* bytes, ssize_t size) {
  std::uint32_t length = 0;
  constexpr ssize_t header = 1 + sizeof length;
  if (size <= header || bytes[0] != 'Q') return {};
  std::memcpy(&length, bytes + 1, sizeof length);
  if (ntohl(length) != size - 1 || bytes[size - 1] != '\0') return {};
  return {bytes + header, bytes + size - 1};
}

/// With a lost connection it gives up, and the backend finds that out for itself.
inline void send_all(int socket, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t sent = write(socket, &bytes.front(), bytes.size());
    if (sent < 0 && errno != EAGAIN && errno != EINTR) return;
    pollfd room{socket, POLLOUT, 0};
    if (sent < 0) poll(&room, 1, -1);
    if (sent > 0) bytes.remove_prefix(static_cast<size_t>(sent));
  }
}

/// The body of `size` bytes must follow.
inline void begin_answer(int socket, std::uint32_t size) {
  struct [[gnu::packed]] {
    char type;
    std::uint32_t length;
  } header{answer_type, htonl(size + sizeof size)};
  send_all(socket, {reinterpret_cast<const char*>(&header), sizeof header});
}

}  // namespace mayfly::probe
