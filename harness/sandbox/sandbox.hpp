#pragma once

#include <optional>
#include <string>

#include "sandbox/builder.hpp"
#include "sandbox/options.hpp"
#include "sandbox/pool/api.hpp"
#include "sandbox/pool/isolation.hpp"
#include "sandbox/run_directory.hpp"

namespace mayfly {

/// Owns a running, seeded server. The destructor leaves nothing of it.
/// The thread that makes a Sandbox must outlive it: the server ends with that thread.
class Sandbox {
 public:
  /// Returns once clients can connect.
  explicit Sandbox(SandboxOptions options);
  ~Sandbox() { stop(); }

  [[nodiscard]] const Endpoint& endpoint() const { return endpoint_; }

  /// What a command is told: the endpoint's variables, those from --env, and MAYFLY_API.
  [[nodiscard]] Environment variables() const;

  /// The whole environment for a command.
  [[nodiscard]] Environment environment() const;

  [[nodiscard]] const SandboxOptions& options() const { return options_; }
  [[nodiscard]] const Server& server() const { return *server_; }
  [[nodiscard]] const Cluster& cluster() const { return cluster_; }
  [[nodiscard]] const Place& place() const { return place_; }
  [[nodiscard]] CacheUse cache_use() const { return cache_use_; }
  [[nodiscard]] const std::string& server_version() const { return server_version_; }

  [[nodiscard]] const Isolation& isolation() const { return isolation_; }

  /// Every setting that differs from initdb's.
  [[nodiscard]] Settings settings() const;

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
  void start(Builder& builder, const Recipe& recipe);
  void fill_data_directory(Builder& builder, const Snapshot::Meanwhile& meanwhile);
  void launch_server();
  void remove_databases() const;

  Timings timings_;
  SandboxOptions options_;
  Place place_;
  std::optional<RunDirectory> directory_;
  Cluster cluster_;
  std::optional<Snapshot> snapshot_;
  std::optional<Server> server_;
  std::optional<LeaseApi> api_;
  Endpoint endpoint_;
  Isolation isolation_;
  CacheUse cache_use_ = CacheUse::off;
  std::string server_version_;
};

}  // namespace mayfly
