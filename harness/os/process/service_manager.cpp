#include "os/process/service_manager.hpp"

#include <sys/socket.h>
#include <sys/un.h>

#include <cstddef>

#include "os/environment.hpp"

namespace mayfly::inline os {

void notify_service_manager() {
  const auto name = inherited_variable("NOTIFY_SOCKET");
  sockaddr_un address{.sun_family = AF_UNIX};
  if (!name || name->size() > sizeof address.sun_path) return;
  name->copy(address.sun_path, name->size());
  if (name->starts_with('@')) address.sun_path[0] = '\0';
  constexpr std::string_view message = "READY=1";
  const Fd sender(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  sendto(sender.get(), message.data(), message.size(), MSG_NOSIGNAL,
         reinterpret_cast<const sockaddr*>(&address),
         static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + name->size()));
}

}  // namespace mayfly::inline os
