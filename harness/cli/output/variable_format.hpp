#pragma once

#include <string>

#include "postgres/endpoint.hpp"

namespace mayfly::cli {

enum class VariableFormat { sh, dotenv, json, github, none };

constexpr const char* variable_format_names = "sh|dotenv|json|github|none";

/// Throws an Error for any other name.
VariableFormat parse_variable_format(const std::string& name);

/// Throws an Error that names a variable which the format cannot carry.
std::string format_variables(const Environment& variables, VariableFormat format);

/// Workflow commands that make GitHub Actions hide `secret` in the log.
std::string github_mask(const std::string& secret);

/// Prints the variables. For `sh` it first unsets the inherited ones that would mislead a client;
/// for `github`, in a workflow, it masks the secrets through standard error.
void print_variables(const Environment& variables, const postgres::Endpoint& endpoint,
                     VariableFormat format);

/// Prints the variables as one line of JSON, with null for each inherited one that must be unset.
void print_variable_changes(const Environment& variables);

}  // namespace mayfly::cli
