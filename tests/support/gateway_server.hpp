#pragma once

#include "gateway/backend.hpp"
#include "support/project.hpp"
#include "support/sandboxes.hpp"

namespace mayfly::testing {

/// The table `t` with one row, a few roles, and functions that change the session.
sandbox::SandboxOptions gateway_options();

/// Tests of one process share these. They listen on a Unix socket, which needs no password.
const sandbox::Sandbox& rewinding_server();
/// Every reset gives its sessions new backends.
const sandbox::Sandbox& replacing_server();
/// Runs the test once with each of those.
const sandbox::Sandbox& each_server();

/// A server behind a gateway, of which each test uses a named database of its own. As a doctest
/// fixture it has two sessions there.
class GatewayServer {
 public:
  explicit GatewayServer(const sandbox::Sandbox& chosen = rewinding_server());

  /// Resets the database through `other`.
  void reset() { other.query("SELECT mayfly_reset()"); }

  /// A client that speaks the protocol itself.
  [[nodiscard]] gateway::Backend raw_client() const;

  const sandbox::Sandbox& sandbox;
  postgres::Endpoint endpoint;
  postgres::Connection session;
  postgres::Connection other;
};

struct ReplacingServer : GatewayServer {
  ReplacingServer() : GatewayServer(replacing_server()) {}
};

struct EachServer : GatewayServer {
  EachServer() : GatewayServer(each_server()) {}
};

gateway::Backend raw_client_of(const postgres::Endpoint& endpoint);

/// The SQLSTATE, message and hint with which `sql` fails. Empty if it does not.
std::string error_of(postgres::Connection& connection, const std::string& sql);

/// Why a connection is refused. Empty if it is not.
std::string refusal_of(const postgres::Endpoint& endpoint);

}  // namespace mayfly::testing
