#pragma once

#include <optional>

#include "sandbox/sandbox.hpp"
#include "service/registry.hpp"

namespace mayfly::service {

/// When a started server ends by itself. By default it never does.
struct Lifetime {
  std::optional<Seconds> idle_timeout;
  bool ends_with_last_user = false;  ///< As soon as no process keeps it awake.
};

enum class Ending { asked, idle, unused, unlisted, server_died };

/// Waits until a started server should end. It is idle while no client is connected, none connects
/// or takes a database, and no `mayfly exec` runs. Throws Interrupted for any signal but
/// stop_request.
Ending supervise(const sandbox::Sandbox& sandbox, Registration& registration,
                 const Lifetime& lifetime);

}  // namespace mayfly::service
