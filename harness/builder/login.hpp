#pragma once

#include "postgres/connection.hpp"
#include "postgres/server.hpp"
#include "snapshot/manifest.hpp"

// The tests' user and `postgres` get a new password for each run. To spare the run a connection,
// the snapshot holds a *blank*: the verifier of a forgotten password, which is overwritten in the
// copy of pg_authid before the server starts.

namespace mayfly::builder {

/// Who may log in to one server, and with what.
struct Login {
  std::string user;  ///< Owns the fixtures.
  std::string password;
  std::string connect_as;  ///< If not empty, a role of the fixtures that the tests log in as.
  bool is_local = true;    ///< No other machine can connect.

  /// How the tests connect.
  [[nodiscard]] postgres::Endpoint endpoint(const postgres::Server& server,
                                            const std::string& database) const;
};

std::string random_password();

/// Sets the password in a running server. Throws if `connect_as` is no role, or one to which row
/// security never applies.
void set_password(postgres::Connection& admin, const Login& login);

/// Sets the blank, and returns where it is. Nothing where pages have checksums, which overwriting
/// it would break.
std::optional<snapshot::BlankPassword> blank_password(postgres::Connection& admin,
                                                      const std::string& user);

/// Overwrites the blank in a stopped cluster. False where set_password() is needed.
bool fill_in_password(const snapshot::BlankPassword& blank, const postgres::Cluster& cluster,
                      const Login& login);

}  // namespace mayfly::builder
