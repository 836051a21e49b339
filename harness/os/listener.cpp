#include "os/listener.hpp"

#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "base/error.hpp"

namespace mayfly::inline os {
namespace {

Fd bind_free_port(in_addr_t host, int shared) {
  Fd bound(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(host)}};
  if (!bound || setsockopt(bound.get(), SOL_SOCKET, SO_REUSEADDR, &shared, sizeof shared) != 0 ||
      bind(bound.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    throw_errno("cannot get a TCP port (--socket needs none)");
  }
  return bound;
}

Fd listening(Fd bound) {
  if (listen(bound.get(), SOMAXCONN) != 0) throw_errno("cannot listen");
  return bound;
}

}  // namespace

Fd listen_on_loopback() {
  return listening(bind_free_port(INADDR_LOOPBACK, 0));
}

Fd listen_at(const fs::path& path) {
  Fd bound(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_un address{.sun_family = AF_UNIX};
  path.string().copy(address.sun_path, sizeof address.sun_path - 1);
  if (!bound || bind(bound.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) != 0) {
    throw_errno("cannot listen at {}", path.string());
  }
  return listening(std::move(bound));
}

int port_of(const Fd& socket) {
  sockaddr_in address{};
  socklen_t size = sizeof address;
  if (getsockname(socket.get(), reinterpret_cast<sockaddr*>(&address), &size) != 0) {
    throw_errno("cannot tell a socket's port");
  }
  return ntohs(address.sin_port);
}

Fd reserve_port() {
  return bind_free_port(INADDR_ANY, 1);
}

}  // namespace mayfly::inline os
