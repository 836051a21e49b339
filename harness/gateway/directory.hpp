#pragma once

#include <set>

#include "gateway/gate.hpp"
#include "gateway/standby.hpp"

namespace mayfly::gateway {

/// What the sessions of one database name share. It lasts while there is one, or a reset.
struct Database {
  Database(pool::Databases& databases, const std::string& socket, const std::string& name)
      : standby(databases, socket, name) {}

  Gate gate;
  Standby standby;
};

/// What all sessions share, and how the pool reaches them. Safe from several threads.
class Directory : public pool::Frontend {
 public:
  Directory(pool::Databases& databases, std::string socket)
      : databases_(databases), socket_(std::move(socket)) {}

  [[nodiscard]] pool::Databases& databases() const { return databases_; }

  /// Starts a backend. The gateway's own backends never make it fail at a limit on connections:
  /// those on standby, and if it `replaces` one, that one, which may still be ending.
  std::unique_ptr<Backend> connect(std::string_view startup_packet, int owner, bool replaces);

  std::shared_ptr<Database> database(const std::string& name);

  void carry_sessions(const std::string& name, const pool::Change& change) override;
  void end_sessions(const std::string& name) override;
  bool has_sessions(const std::string& name) override;

  /// A client keeps the cancel key of its first backend. An empty `backend_key` removes the route.
  void route_cancels(const std::string& client_key, const std::string& backend_key);
  void cancel(const std::string& client_key);

 private:
  std::shared_ptr<Database> find(const std::string& name);
  bool end_standby_backends();

  pool::Databases& databases_;
  std::string socket_;
  std::mutex mutex_;
  std::map<std::string, std::weak_ptr<Database>> in_use_;
  std::map<std::string, std::string> cancel_routes_;
};

}  // namespace mayfly::gateway
