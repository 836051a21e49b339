#include "os/listener.hpp"

#include <netdb.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <memory>

#include "base/error.hpp"
#include "base/strings.hpp"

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

sockaddr_un unix_address(const std::string& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  return address;
}

/// No descriptor, with errno set, if the address cannot be had.
Fd try_to_listen(const addrinfo& address) {
  const int on = 1;
  Fd bound(socket(address.ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (!bound && errno == EMFILE) throw_errno("cannot listen");
  if (!bound) return bound;
  setsockopt(bound.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  if (address.ai_family == AF_INET6)
    setsockopt(bound.get(), IPPROTO_IPV6, IPV6_V6ONLY, &on, sizeof on);
  const bool listens = bind(bound.get(), address.ai_addr, address.ai_addrlen) == 0 &&
                       listen(bound.get(), SOMAXCONN) == 0;
  return listens ? std::move(bound) : Fd();
}

}  // namespace

Fd listen_on_loopback() {
  return listening(bind_free_port(INADDR_LOOPBACK, 0));
}

Fd listen_at(const fs::path& path) {
  Fd bound(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_un address = unix_address(path);
  if (!bound || bind(bound.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) != 0) {
    throw_errno("cannot listen at {}", path.string());
  }
  return listening(std::move(bound));
}

std::vector<Fd> listen_on(const std::vector<std::string>& hosts, int port) {
  const addrinfo hints{.ai_flags = AI_PASSIVE, .ai_socktype = SOCK_STREAM};
  std::vector<Fd> listeners;
  std::string reason;
  for (const auto& listed : hosts) {
    const std::string host(trim(listed));
    addrinfo* first = nullptr;
    if (const int code = getaddrinfo(host == "*" ? nullptr : host.c_str(),
                                     std::to_string(port).c_str(), &hints, &first)) {
      reason = gai_strerror(code);
      continue;
    }
    const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(first, freeaddrinfo);
    for (const addrinfo* address = first; address != nullptr; address = address->ai_next) {
      if (Fd listener = try_to_listen(*address)) {
        listeners.push_back(std::move(listener));
      } else {
        reason = std::generic_category().message(errno);
      }
    }
  }
  if (listeners.empty()) {
    throw Error(
        "cannot listen on {}, port {}: {}\nCheck --listen, and choose another --port or leave it "
        "out to get a free one.",
        join(hosts, ","), port, reason);
  }
  return listeners;
}

Fd connect_to(const std::string& path) {
  Fd connected(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const sockaddr_un address = unix_address(path);
  if (!connected ||
      connect(connected.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    throw_errno("cannot connect to {}", path);
  }
  return connected;
}

PeerPlace place_of_peer(int socket) {
  sockaddr_storage address{};
  socklen_t size = sizeof address;
  if (getpeername(socket, reinterpret_cast<sockaddr*>(&address), &size) != 0) {
    return PeerPlace::elsewhere;
  }
  if (address.ss_family == AF_UNIX) return PeerPlace::unix_socket;
  const bool is_loopback =
      address.ss_family == AF_INET
          ? ntohl(reinterpret_cast<sockaddr_in*>(&address)->sin_addr.s_addr) >> 24 == IN_LOOPBACKNET
          : IN6_IS_ADDR_LOOPBACK(&reinterpret_cast<sockaddr_in6*>(&address)->sin6_addr);
  return is_loopback ? PeerPlace::loopback : PeerPlace::elsewhere;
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
