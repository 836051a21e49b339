#pragma once

#include "service/project.hpp"
#include "service/registry.hpp"

// Each project has a server named `default` of its own. Any other name means the same server in
// every folder.

namespace mayfly::service {

constexpr const char* default_name = "default";

/// What a server that is started in `project` under `name` is registered as.
ServiceId id_for(const std::string& name, const Project& project);

/// Whether the server was started in this project, or with its mayfly.yaml.
bool belongs_to(const Service& service, const Project& project);

/// The server that `name` means in `project`, if it is running or starting.
std::optional<Service> find_named(const std::string& name, const Project& project,
                                  const Notify& notify);

}  // namespace mayfly::service
