#include "postgres/access.hpp"

#include "base/strings.hpp"
#include "formats/pairs.hpp"

namespace mayfly::postgres {

Connection connect_as_admin(const Server& server, const std::string& database) {
  ConnectionKeywords keywords = keywords_of(server.admin(database));
  keywords["options"] =
      "-c role=none -c search_path=pg_catalog -c default_transaction_read_only=off "
      "-c default_transaction_isolation=read\\ committed -c synchronous_commit=off "
      "-c statement_timeout=0 -c lock_timeout=0 -c idle_in_transaction_session_timeout=0";
  if (server.major() >= 14) keywords["options"] += " -c idle_session_timeout=0";
  if (server.major() >= 17)
    keywords["options"] += " -c event_triggers=off -c transaction_timeout=0";
  return Connection(keywords);
}

Environment client_variables(const Endpoint& endpoint, const Environment& patterns) {
  Environment variables = endpoint.variables();
  for (const auto& [name, pattern] : patterns) {
    variables[name] = endpoint.expand(pattern);
  }
  if (!patterns.empty()) {
    variables[templates_variable] = formats::pack_pairs(patterns);
  }
  return variables;
}

std::vector<std::string> displaced_variables(const Environment& variables) {
  const Environment steered = steer_clients(inherited_environment(), variables);
  const Environment outer =
      formats::unpack_pairs(inherited_variable(templates_variable).value_or(""));
  std::vector<std::string> names;
  for (const auto& [name, value] : inherited_environment()) {
    const auto pattern = outer.find(name);
    // A constant that has another value by now was set by the user. No command works without PATH.
    const bool is_outer = pattern != outer.end() && name != "PATH" &&
                          (pattern->second == value || pattern->second.contains("{"));
    if (!variables.contains(name) &&
        (is_outer || name == seeding_variable || !steered.contains(name)))
      names.push_back(name);
  }
  return names;
}

Environment client_environment(const Installation& installation, const Environment& variables) {
  Environment environment = steer_clients(inherited_environment(), variables);
  for (const auto& name : displaced_variables(variables)) environment.erase(name);
  environment["PATH"] = installation.path_for(environment);
  return environment;
}

}  // namespace mayfly::postgres
