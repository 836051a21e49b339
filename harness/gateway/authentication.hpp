#pragma once

#include <mutex>
#include <optional>

#include "gateway/peer.hpp"
#include "postgres/connection.hpp"
#include "postgres/server.hpp"

namespace mayfly::gateway {

/// How long a client may stay silent before it has logged in.
constexpr Seconds login_timeout{60};

/// Applies the server's rules for passwords. The gateway must do so itself, as it reaches the
/// server over a socket that trusts everyone, and connects again without the client's help.
class Authenticator {
 public:
  Authenticator(const postgres::Server& server, bool remote_superuser)
      : server_(server), remote_superuser_(remote_superuser) {}

  /// Returns once the client has proved to be `user`, and otherwise throws a ClientError.
  void check(Peer& client, const std::string& user);

 private:
  struct Role {
    std::string verifier;  ///< Empty if there is no such role, or it has no valid password.
    bool may_log_in = false;
  };

  Role role_of(const std::string& user);
  bool passes_plain(Peer& client, const std::string& user, const std::string& verifier);
  postgres::Rows query(const std::string& sql);

  const postgres::Server& server_;
  bool remote_superuser_;
  std::mutex mutex_;
  std::optional<postgres::Connection> admin_;
};

/// The server's side of a SCRAM-SHA-256 exchange (RFC 5802), without channel binding.
class ScramExchange {
 public:
  /// With a verifier that is not SCRAM's, the exchange looks the same and then fails.
  explicit ScramExchange(std::string_view verifier) : verifier_(verifier) {}

  /// The answer to the client's first message.
  std::string challenge(std::string_view client_first);

  /// The answer to its last one. Nothing if the proof is wrong.
  [[nodiscard]] std::optional<std::string> verdict(std::string_view client_final) const;

 private:
  std::string verifier_;
  std::string expected_start_;
  std::string transcript_;
};

}  // namespace mayfly::gateway
