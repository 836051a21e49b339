#pragma once

#include <memory>
#include <string>

#include "cli/parser/command.hpp"
#include "postgres/endpoint.hpp"

namespace mayfly::cli {

enum class VariableFormat { sh, dotenv, json, github, none };

/// --format, which sets `format`.
Option format_option(const std::shared_ptr<VariableFormat>& format);

/// Throws an Error that names a variable which the format cannot carry.
std::string format_variables(const Environment& variables, VariableFormat format);

/// Workflow commands that make GitHub Actions hide `secret` in the log.
std::string github_mask(const std::string& secret);

/// Prints the variables. For `sh` it first unsets the inherited ones that would mislead a client;
/// for `github`, in a workflow, it masks the secrets through standard error.
void print_variables(const Environment& variables, const postgres::Endpoint& endpoint,
                     VariableFormat format);

}  // namespace mayfly::cli
