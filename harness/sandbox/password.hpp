#pragma once

#include "postgres/connection.hpp"
#include "sandbox/options.hpp"

// The tests' user and `postgres` get a new password for each run. To spare the run a connection,
// the snapshot holds a *blank*: the verifier of a forgotten password, which is overwritten in the
// copy of pg_authid before the server starts.

namespace mayfly {

/// The user's password, or a random one.
std::string choose_password(const SandboxOptions& options);

/// Sets the password in a running server.
void set_password(Connection& admin, const SandboxOptions& options, const std::string& password);

/// Sets the blank, and notes where it is.
void blank_password(Connection& admin, const SandboxOptions& options, Snapshot::Notes& notes);

/// Overwrites the blank in a stopped cluster. False where that cannot be done: with page
/// checksums, or where the verifier must be of full strength.
bool fill_in_password(const Snapshot::Notes& notes, const Cluster& cluster,
                      const SandboxOptions& options, const std::string& password);

/// How the tests connect.
Endpoint client_endpoint(const Server& server, const SandboxOptions& options,
                         const std::string& password);

}  // namespace mayfly
