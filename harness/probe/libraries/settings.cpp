// A library of its own, embedded in mayfly and preloaded into a server behind the gateway. A reset
// must carry custom settings such as app.tenant to the next backend, but SQL has no way to list
// them. So when the gateway's question arrives, this asks the backend's own table of settings, and
// answers ahead of the backend.

#include <span>

#include "probe/libraries/backend.hpp"
#include "probe/libraries/stand_in.hpp"

namespace {

using namespace mayfly::probe;

/// In every version, PostgreSQL's record of a setting begins with its name.
struct Setting {
  const char* name;
};

/// It says nothing on a server that lacks one of the functions.
void answer(int socket) {
  // Before PostgreSQL 16, the first takes no argument and another gives the count.
  auto* list = server_symbol<Setting**(int*)>("get_guc_variables");
  auto* flags_of = server_symbol<int(const char*, bool)>("GetConfigOptionFlags");
  if (list == nullptr || flags_of == nullptr) return;
  int count = -1;
  Setting** first = list(&count);
  if (count < 0) {
    auto* counted = server_symbol<int()>("GetNumConfigOptions");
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
  std::uint32_t length = 0;
  for_each_name([&](std::string_view name) { length += static_cast<std::uint32_t>(name.size()); });
  begin_answer(socket, length);
  for_each_name([&](std::string_view name) { send_all(socket, name); });
}

}  // namespace

MAYFLY_STAND_IN(ssize_t, recv, (int socket, char* bytes, size_t size, int flags)) {
  const ssize_t received = real_recv()(socket, bytes, size, flags);
  if (lone_query(bytes, received).ends_with(settings_question)) answer(socket);
  return received;
}
