#pragma once

#include "postgres/connection.hpp"
#include "postgres/server.hpp"

namespace mayfly::postgres {

/// A superuser's session that the settings of the user and the fixtures cannot get in the way of.
Connection connect_as_admin(const Server& server, const std::string& database);

/// Carries the templates of --env to a command, so that `exec --fresh` can fill them in again.
constexpr const char* templates_variable = "MAYFLY_TEMPLATES";

/// Set for the programs that load fixtures, whose other variables point at the seeding server.
constexpr const char* seeding_variable = "MAYFLY_SEEDING";

inline fs::path log_file(const fs::path& run_directory) {
  return run_directory / "server.log";
}

/// What a command is told about `endpoint`: the usual variables and those from --env.
Environment client_variables(const Endpoint& endpoint, const Environment& patterns);

/// The inherited variables that must go when `variables` are set: those that would steer a client
/// elsewhere, and the --env values of an enclosing server.
std::vector<std::string> displaced_variables(const Environment& variables);

/// The inherited environment without those, with `variables` set, and the installation's programs
/// on PATH.
Environment client_environment(const Installation& installation, const Environment& variables);

}  // namespace mayfly::postgres
