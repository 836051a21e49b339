#include "sandbox/access.hpp"

#include <algorithm>

#include "os/random.hpp"
#include "postgres/quote.hpp"
#include "postgres/verifier.hpp"

namespace mayfly {

Connection connect_as_admin(const Server& server, const std::string& database) {
  ConnectionKeywords keywords = keywords_of(server.admin(database));
  keywords["options"] =
      "-c role=none -c search_path=pg_catalog -c default_transaction_read_only=off "
      "-c default_transaction_isolation=read\\ committed -c synchronous_commit=off "
      "-c statement_timeout=0 -c lock_timeout=0 -c idle_in_transaction_session_timeout=0";
  return Connection(keywords);
}

Endpoint grant_access(const Server& server, const SandboxOptions& options) {
  Endpoint endpoint = server.address();
  endpoint.user = options.user;
  endpoint.password = options.password.empty() ? random_token(26) : options.password;
  endpoint.database = options.database;

  // In the tests' own database, this also warms the caches for their first connection.
  Connection admin = connect_as_admin(server, options.database);
  const std::string& password = endpoint.password;
  const bool is_ascii =
      std::all_of(password.begin(), password.end(), [](unsigned char c) { return c < 128; });
  const std::string verifier = quote_literal(is_ascii && options.network.is_local()
                                                 ? quick_verifier(password, random_token(16))
                                                 : admin.scram_verifier(password));
  std::string sql;
  for (const auto& role : {superuser_name, options.user}) {
    sql += fmt::format("ALTER ROLE {} PASSWORD {};", quote_identifier(role), verifier);
    if (options.user == superuser_name) break;
  }
  admin.query(sql);
  return endpoint;
}

Environment client_variables(const Endpoint& endpoint, const SandboxOptions& options) {
  Environment variables = endpoint.variables();
  for (const auto& [name, pattern] : options.extra_variables) {
    variables[name] = endpoint.expand(pattern);
  }
  return variables;
}

Environment client_environment(const Installation& installation, const Environment& variables) {
  Environment environment = steer_clients(inherited_environment(), variables);
  environment["PATH"] = installation.path_for(environment);
  return environment;
}

}  // namespace mayfly
