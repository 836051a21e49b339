#pragma once

#include "cli/config/config.hpp"
#include "postgres/access.hpp"
#include "sandbox/sandbox.hpp"

// What `mayfly logs` and `mayfly exec` need to know of the server that encloses them.

namespace mayfly::cli {

/// The path of the server's log.
constexpr const char* log_variable = "MAYFLY_LOG";

/// Set if the server was started with --keep-on-failure.
constexpr const char* keep_variable = "MAYFLY_KEEP_ON_FAILURE";

/// The sandbox's variables, and those two.
inline Environment client_variables(const sandbox::Sandbox& sandbox, const Config& config) {
  Environment variables = sandbox.variables();
  variables[log_variable] = postgres::log_file(sandbox.cluster().folder);
  if (config.sandbox.run.keep_on_failure) variables[keep_variable] = "1";
  return variables;
}

}  // namespace mayfly::cli
