#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <semaphore>
#include <string>

#include "pool/description.hpp"
#include "pool/sessions.hpp"
#include "snapshot/deferred.hpp"

namespace mayfly::pool {

/// For how long a failure that may pass is tried again before a caller is told of it.
constexpr Seconds time_for_retries{3};

/// A database that is being taken out of use gets a new name, so that its own is free at once.
struct Aside {
  std::string name;
  bool stays_open = false;  ///< Whether it accepts connections under that name.
};

/// What the pool does in the server's shared catalogs. Databases go by oid, as a test may rename
/// its own. It is safe from several threads.
///
/// A new copy refuses connections, belongs to the superuser and has no grants or settings, so that
/// DROP OWNED and REASSIGN OWNED in other databases pass it by. hand_out() gives it the rest.
class Catalog {
 public:
  /// The pool's sessions connect to `home`.
  Catalog(const postgres::Cluster& cluster, const postgres::Server& server, const std::string& home,
          snapshot::DeferredFiles* deferred = nullptr);

  /// An oid that no database has.
  std::string unused_oid();

  /// Makes a new copy of the files that are already in `base/OID`.
  void adopt(const std::string& oid, const std::string& name, const Description& description);

  /// Makes a new copy with CREATE DATABASE.
  void clone(const std::string& source, const std::string& name);

  /// The same for a database that is in use, whose sessions are ended. Returns its description.
  std::string clone_in_use(const std::string& source, const std::string& name);

  /// Empty if there is no such database.
  std::string oid_of(const std::string& name);

  /// The oids of all databases.
  std::vector<std::string> oids();

  std::uint64_t size_of(const std::string& name);

  /// Whether it refuses connections.
  bool is_closed(const std::string& name);

  /// Whether it still has that name, and has no session.
  bool is_unused(const std::string& oid, const std::string& name);

  struct HandOut {
    std::string oid;
    std::string name;
    const Description& description;
    bool is_recycled = false;
    std::optional<Aside> aside;  ///< For the database that has the name now, if one may.
  };

  /// Opens a new copy under its name, and in the same transaction sets aside the database that had
  /// the name, as set_aside() does. Returns that one's oid, which is empty if there was none; and
  /// nothing if a test has tampered with the copy.
  std::optional<std::string> hand_out(const HandOut& request);

  /// Calls `work` while nothing can connect to a recycled copy and the server has none of its pages
  /// in memory, and returns its result. False, with no call, if the copy has backends beyond those
  /// given, if a relation was altered, or if the shared catalogs differ from `description`. `work`
  /// is told the size above which the server remembers where the last scan of a table stopped.
  bool while_vacant(const std::string& oid, const std::string& name, const Description& description,
                    const std::vector<pid_t>& backends,
                    const std::function<bool(std::uint64_t)>& work);

  /// Renames a database and ends its sessions. Once this returns it has no replication slot,
  /// prepared transaction or subscription, and does not stand in the way of DROP ROLE.
  void set_aside(const std::string& oid, const Aside& aside);

  /// Returns once the server is done with the database's files, whatever its holder did to it.
  /// On PostgreSQL 15 and later the last step of a drop waits for as long as any client of the
  /// server does not read its result. With `may_postpone` that step is left to a later call.
  void drop(const std::string& oid, bool may_postpone);

  /// Makes the calls that are retrying give up.
  void stop() { stopping_ = true; }

 private:
  auto take_turn();
  template <typename Action>
  auto with_retries(const Action& action);
  postgres::Rows ask(const std::string& sql);
  std::optional<std::string> hand_out_after_checks(const HandOut& request);
  std::optional<std::string> try_hand_out(const HandOut& request, const std::string& properties);
  std::string rename_and_evict(const std::string& rename, const std::string& new_name);
  std::string end_sessions(const std::string& oid);
  void remove_obstacles(const std::string& oid);
  template <typename Action>
  void visit(const std::string& oid, const Action& action);
  bool try_drop(const std::string& oid, bool may_postpone);
  bool run_drop(const std::string& name, bool may_postpone);

  fs::path base_;
  const postgres::Server& server_;
  snapshot::DeferredFiles* deferred_;
  Sessions sessions_;
  std::counting_semaphore<> turns_;  ///< Bounds the sessions that the pool's callers use.
  std::atomic<bool> stopping_ = false;
  std::atomic<size_t> drops_ = 0;

  std::mutex mutex_;  ///< For the rest.
  std::vector<std::string> unused_oids_;
  std::vector<std::string> postponed_;
  std::optional<Stopwatch> since_stall_;
};

}  // namespace mayfly::pool
