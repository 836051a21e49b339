#pragma once

#include <optional>

#include "sandbox/sandbox.hpp"
#include "service/registry.hpp"

namespace mayfly::service {

ServiceRecord describe(const sandbox::Sandbox& sandbox, const std::string& name);

enum class Ending { asked, idle, unlisted, server_died };

/// Waits until a started server should end. It is idle while no client is connected, none connects
/// or takes a database, and no `mayfly exec` runs. Throws Interrupted for any signal but
/// stop_request.
Ending supervise(const sandbox::Sandbox& sandbox, Registration& registration,
                 std::optional<Seconds> idle_timeout);

}  // namespace mayfly::service
