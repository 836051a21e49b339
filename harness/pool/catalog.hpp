#pragma once

#include <optional>
#include <string>

#include "postgres/connection.hpp"
#include "postgres/server.hpp"

namespace mayfly::pool {

/// As JSON, all that the server keeps about a database outside its folder: its row, owner, grants,
/// settings, comment, labels, and which roles its objects depend on.
std::string describe_database(postgres::Connection& admin, const std::string& name);

/// The pool's statements, on one session that is opened on demand, and again after it fails, as a
/// test may end any session. Databases go by oid, as a test may rename its own.
class Catalog {
 public:
  /// New databases will be like the one that `description` is of.
  Catalog(const postgres::Server& server, const std::string& description)
      : server_(server), description_(description) {}

  /// An oid that no database has.
  std::string unused_oid();

  /// Makes a database of the files that are already in `base/OID`.
  void adopt(const std::string& oid, const std::string& name);

  /// CREATE DATABASE, and then what that leaves out.
  void clone(const std::string& source, const std::string& name);

  /// Empty if there is no such database.
  std::string oid_of(const std::string& name);

  /// Refuses new connections, and tells the present ones to end. Returns their process ids.
  std::vector<pid_t> close(const std::string& oid);

  /// Returns once the server is done with the database's files, whatever its holder did to it.
  /// On PostgreSQL 15 and later the last step of a drop waits for as long as any client of the
  /// server does not read its result. With `may_postpone` that step is left to a later call.
  void drop(const std::string& oid, bool may_postpone);

  /// Reclaims the rows of dropped databases, as there is no autovacuum to do it.
  void vacuum();

 private:
  postgres::Rows query(const std::string& sql);
  bool try_drop(const std::string& oid, bool may_postpone);
  bool run_drop(const std::string& name, bool may_postpone);
  void remove_obstacles(const std::string& oid, const std::string& name);

  const postgres::Server& server_;
  const std::string& description_;
  std::optional<postgres::Connection> session_;
  std::optional<postgres::Connection> watcher_;
  std::vector<std::string> postponed_;
  std::optional<Stopwatch> since_stall_;
};

}  // namespace mayfly::pool
