// A library of its own, embedded in mayfly and preloaded into a server behind the gateway. A reset
// must carry custom settings such as app.tenant to the next backend, but SQL has no way to list
// them. So when the gateway's question arrives, this asks the backend's own table of settings, and
// answers ahead of the backend.

#include <arpa/inet.h>
#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <cstring>
#include <span>

#include "probe/libraries/settings_question.hpp"
#include "probe/libraries/stand_in.hpp"

namespace {

/// In every version, PostgreSQL's record of a setting begins with its name.
struct Setting {
  const char* name;
};

template <typename Function>
Function* server_function(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name));
}

/// With a lost connection it gives up, and the backend finds that out for itself.
void send_all(int socket, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t sent = write(socket, &bytes.front(), bytes.size());
    if (sent < 0 && errno != EAGAIN && errno != EINTR) return;
    pollfd room{socket, POLLOUT, 0};
    if (sent < 0) poll(&room, 1, -1);
    if (sent > 0) bytes.remove_prefix(static_cast<size_t>(sent));
  }
}

/// It says nothing on a server that lacks one of the functions.
void answer(int socket) {
  // Before PostgreSQL 16, the first takes no argument and another gives the count.
  auto* list = server_function<Setting**(int*)>("get_guc_variables");
  auto* flags_of = server_function<int(const char*, bool)>("GetConfigOptionFlags");
  if (list == nullptr || flags_of == nullptr) return;
  int count = -1;
  Setting** first = list(&count);
  if (count < 0) {
    auto* counted = server_function<int()>("GetNumConfigOptions");
    if (counted == nullptr) return;
    count = counted();
  }

  const auto for_each_name = [&](const auto& visit) {
    constexpr int is_not_shown = 0x4;  // GUC_NO_SHOW_ALL. The others are in pg_settings.
    for (const Setting* setting : std::span(first, static_cast<size_t>(count))) {
      const char* name = setting->name;
      if (std::strchr(name, '.') != nullptr && (flags_of(name, true) & is_not_shown) != 0)
        visit(std::string_view(name, std::strlen(name) + 1));
    }
  };
  std::uint32_t length = sizeof length;
  for_each_name([&](std::string_view name) { length += static_cast<std::uint32_t>(name.size()); });
  struct [[gnu::packed]] {
    char type;
    std::uint32_t length;
  } header{mayfly::probe::settings_answer, htonl(length)};
  send_all(socket, {reinterpret_cast<const char*>(&header), sizeof header});
  for_each_name([&](std::string_view name) { send_all(socket, name); });
}

/// Only if it is all that has arrived, as it is for a backend at rest.
bool is_question(std::string_view bytes) {
  std::uint32_t length = 0;
  if (bytes.size() <= 1 + sizeof length || bytes.front() != 'Q') return false;
  std::memcpy(&length, &bytes[1], sizeof length);
  bytes.remove_suffix(1);
  return ntohl(length) == bytes.size() && bytes.ends_with(mayfly::probe::settings_question);
}

}  // namespace

MAYFLY_STAND_IN(ssize_t, recv, (int socket, char* bytes, size_t size, int flags)) {
  const ssize_t received = real_recv()(socket, bytes, size, flags);
  if (received > 0 && is_question({bytes, static_cast<size_t>(received)})) answer(socket);
  return received;
}
