#pragma once

#include <optional>
#include <string>

#include "builder/boot.hpp"
#include "builder/builder.hpp"
#include "gateway/gateway.hpp"
#include "pool/isolation.hpp"
#include "postgres/client_watch.hpp"
#include "sandbox/api.hpp"
#include "sandbox/options.hpp"
#include "sandbox/run_directory.hpp"
#include "snapshot/deferred.hpp"

namespace mayfly::sandbox {

/// Owns a running, seeded server. The destructor leaves nothing of it.
/// The thread that makes a Sandbox must outlive it: the server ends with that thread.
class Sandbox {
 public:
  /// Returns once clients can connect. With `opens_later` the server may still be starting, and
  /// they then wait for open().
  explicit Sandbox(SandboxOptions options);
  ~Sandbox() { stop(); }

  /// Waits until the server is ready, and lets clients in. It can be called again, also after
  /// Interrupted.
  void open();

  /// Whether it is certain that no client has connected since then.
  [[nodiscard]] bool saw_no_client() const { return clients_ && clients_->saw_no_client(); }

  [[nodiscard]] const postgres::Endpoint& endpoint() const { return endpoint_; }

  /// What a command is told: the endpoint's variables, those from --env, and MAYFLY_API.
  [[nodiscard]] Environment variables() const;

  /// The whole environment for a command.
  [[nodiscard]] Environment environment() const;

  [[nodiscard]] const SandboxOptions& options() const { return options_; }
  [[nodiscard]] const postgres::Server& server() const { return *server_; }
  [[nodiscard]] const postgres::Cluster& cluster() const { return cluster_; }
  [[nodiscard]] const Place& place() const { return place_; }
  [[nodiscard]] builder::CacheUse cache_use() const { return cache_use_; }
  [[nodiscard]] const std::string& server_version() const { return server_version_; }

  [[nodiscard]] const pool::Isolation& isolation() const { return isolation_; }

  /// The snapshot's key in the cache.
  [[nodiscard]] const std::string& key() const { return key_; }
  [[nodiscard]] const snapshot::Manifest& manifest() const { return snapshot_->manifest(); }

  /// The databases of failed tests, the oldest first.
  [[nodiscard]] std::vector<pool::Kept> kept_databases() const { return databases_->kept(); }

  /// Whether a client is connected to the gateway. The server may not know of it.
  [[nodiscard]] bool has_gateway_clients() const {
    return gateway_ && gateway_->session_count() > 0;
  }

  /// Every setting that differs from initdb's.
  [[nodiscard]] postgres::Settings settings() const;

  /// Start-up by part: lookup, initdb, seed, snapshot, copy, start, as far as each took place.
  [[nodiscard]] const Timings& startup() const { return timings_; }

  /// If the storage has filled up, a line that says so with the remedy.
  [[nodiscard]] std::optional<std::string> room_advice() const;

  /// Stops the server and removes everything. Returns what happened, with its log, if the server
  /// had died.
  std::optional<std::string> stop() noexcept;

  /// Stops the server and leaves its folder. Returns how to open and to remove it.
  std::string keep();

 private:
  void start(builder::Builder& builder, const builder::Recipe& recipe);
  [[nodiscard]] postgres::ServerOptions server_options() const;
  [[nodiscard]] bool allows_remote_superuser() const;
  void stop_serving();
  void remove_bulk() const;

  Timings timings_;
  SandboxOptions options_;
  std::string key_;
  Place place_;
  postgres::Network network_;  ///< The server's own. Behind a gateway it is only a socket.
  std::optional<RunDirectory> directory_;
  postgres::Cluster cluster_;
  std::optional<snapshot::Snapshot> snapshot_;
  std::optional<snapshot::DeferredFiles> deferred_;
  std::optional<builder::Boot> boot_;  ///< It has the server until that is ready.
  std::unique_ptr<postgres::Server> server_;
  std::optional<postgres::ClientWatch> clients_;
  std::optional<pool::Databases> databases_;
  std::optional<gateway::Gateway> gateway_;
  std::optional<LeaseApi> api_;
  postgres::Endpoint endpoint_;
  pool::Isolation isolation_;
  builder::CacheUse cache_use_ = builder::CacheUse::off;
  std::string server_version_;
};

}  // namespace mayfly::sandbox
