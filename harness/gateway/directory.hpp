#pragma once

#include "gateway/backend.hpp"
#include "gateway/gate.hpp"
#include "pool/databases.hpp"

namespace mayfly::gateway {

/// What all sessions share, and how the pool reaches them. Safe from several threads.
class Directory : public pool::Frontend {
 public:
  Directory(pool::Databases& databases, std::string socket)
      : databases_(databases), socket_(std::move(socket)) {}

  [[nodiscard]] pool::Databases& databases() const { return databases_; }

  /// Starts a backend. If it `replaces` one, which may still be ending, it waits a moment for room
  /// under a limit on connections.
  std::unique_ptr<Backend> connect(std::string_view startup_packet, int owner, bool replaces);

  /// The gate of a database's name. It lasts while there is a session, or a reset.
  std::shared_ptr<Gate> gate(const std::string& name);

  void carry_sessions(const std::string& name, const pool::Change& change) override;
  void end_sessions(const std::string& name) override;
  bool has_sessions(const std::string& name) override;

  /// A client keeps the cancel key of its first backend. An empty `backend_key` removes the route.
  void route_cancels(const std::string& client_key, const std::string& backend_key);
  void cancel(const std::string& client_key);

 private:
  pool::Databases& databases_;
  std::string socket_;
  std::mutex mutex_;
  std::map<std::string, std::weak_ptr<Gate>> in_use_;
  std::map<std::string, std::string> cancel_routes_;
};

}  // namespace mayfly::gateway
