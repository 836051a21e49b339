#pragma once

#include <string>

#include "os/environment.hpp"

namespace mayfly::postgres {

/// All that a client needs to reach one database.
struct Endpoint {
  std::string host;  ///< An address, or the folder of a Unix socket.
  int port = 0;
  std::string user;
  std::string password;
  std::string database;

  /// postgresql://user:password@host:port/database, percent-encoded, with no query string.
  [[nodiscard]] std::string url() const;
  [[nodiscard]] std::string jdbc_url() const;

  /// PGHOST, PGPORT, PGUSER, PGPASSWORD, PGDATABASE, PGSSLMODE and DATABASE_URL.
  [[nodiscard]] Environment variables() const;

  /// The same server and user, another database.
  [[nodiscard]] Endpoint with_database(std::string name) const;

  /// Fills in {url} {jdbc_url} {host} {port} {user} {password} {database}. Other braces stay, so
  /// a template can be JSON; a lower-case {word} that is none of these is an Error.
  [[nodiscard]] std::string expand(std::string_view pattern) const;
};

/// `environment` with `variables` set, and without those that would steer a client elsewhere or
/// stop it connecting.
Environment steer_clients(Environment environment, const Environment& variables);

}  // namespace mayfly::postgres
