#include "os/port.hpp"

#include <netinet/in.h>
#include <sys/socket.h>

#include "os/error.hpp"

namespace mayfly {

PortReservation::PortReservation() : socket_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  const int on = 1;
  sockaddr_in address{};
  address.sin_family = AF_INET;
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  if (!socket_ || setsockopt(socket_.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
      bind(socket_.get(), generic, size) != 0 || getsockname(socket_.get(), generic, &size) != 0) {
    throw_errno("cannot find a free TCP port (--socket needs none)");
  }
  port_ = ntohs(address.sin_port);
}

}  // namespace mayfly
