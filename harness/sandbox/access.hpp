#pragma once

#include "postgres/connection.hpp"
#include "sandbox/options.hpp"

namespace mayfly {

/// A superuser's session that the settings of the user and the fixtures cannot get in the way of.
Connection connect_as_admin(const Server& server, const std::string& database);

/// What a command is told about `endpoint`: the usual variables and those from --env.
Environment client_variables(const Endpoint& endpoint, const SandboxOptions& options);

/// The inherited environment with `variables` set, and the installation's programs on PATH.
Environment client_environment(const Installation& installation, const Environment& variables);

}  // namespace mayfly
