#pragma once

#include <mutex>
#include <string>
#include <vector>

#include "postgres/connection.hpp"
#include "postgres/server.hpp"

namespace mayfly::pool {

/// The pool's connections to the server, shared by its threads. They are opened on demand and the
/// last one used is used next, so there are few: every DROP DATABASE wakes each of them.
class Sessions {
 public:
  /// Each new session connects to `database` and runs `setup`.
  Sessions(const postgres::Server& server, std::string database, std::string setup)
      : server_(server), database_(std::move(database)), setup_(std::move(setup)) {}

  /// Runs `sql` on an idle session. A test may have ended that session, and then `sql` is run
  /// again on a new one, so it must be safe to repeat.
  postgres::Rows query(const std::string& sql);

  /// An idle session, or else a new one. Give it back unless a statement on it failed.
  postgres::Connection take();
  void give_back(postgres::Connection session);

 private:
  const postgres::Server& server_;
  std::string database_;
  std::string setup_;
  std::mutex mutex_;
  std::vector<postgres::Connection> idle_;
};

}  // namespace mayfly::pool
