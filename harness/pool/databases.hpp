#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "pool/errors.hpp"
#include "postgres/server.hpp"
#include "snapshot/deferred.hpp"

namespace mayfly::pool {

/// A reset or a save.
struct Change {
  /// If there is one, it is tried first. It keeps the `backends`, which must be idle and have
  /// forgotten the database, and returns false where it cannot do the job.
  std::function<bool(const std::vector<pid_t>& backends)> rewind;
  std::function<void()> run;  ///< Ends every backend of the database.
};

/// What stands between clients and the server, and so has sessions of its own: the gateway.
/// Databases calls it on the caller's thread, and never twice at once for one name.
class Frontend {
 public:
  virtual ~Frontend() = default;

  /// Runs `change` in such a way that the clients' sessions go on afterwards. Whatever it throws
  /// must pass through.
  virtual void carry_sessions(const std::string& database, const Change& change) = 0;

  /// The database is gone: ends its clients, including those that have no backend at present.
  virtual void end_sessions(const std::string& database) = 0;

  /// Whether a client is connected or connecting to it, with or without a backend.
  virtual bool has_sessions(const std::string& database) = 0;
};

/// The database of a failed test, set aside under a new name.
struct Kept {
  std::string name;
  std::string label;
};

class Holdings;

/// The server's databases as tests see them: leased, named, reset, saved and kept. It is safe from
/// several threads, and starts no thread and no session until it is first needed. Calls may wait.
/// They throw the errors of errors.hpp or another Error, with a message for the user.
class Databases {
 public:
  /// Its arguments must outlive it. With `deferred` proven, a copy gets each file on first use.
  Databases(const postgres::Cluster& cluster, const postgres::Server& server,
            const snapshot::Snapshot& snapshot, snapshot::DeferredFiles* deferred = nullptr);
  /// This may wait for statements that are running, so stop the server after stop() and before it.
  ~Databases();

  /// Set it before any other call. It must last until stop(), and until all calls have returned.
  void set_frontend(Frontend& frontend) { frontend_ = &frontend; }

  [[nodiscard]] bool has_frontend() const { return frontend_ != nullptr; }

  /// The name of a new database, which is the caller's until release(). It equals the saved
  /// `state`, or else the fixtures of the seeded `database`, or else those of the main one.
  std::string lease(const std::string& database = "", const std::string& state = "");

  /// Drops a leased, named or kept database. With `keep_as`, it is set aside under that label.
  std::optional<Kept> release(const std::string& name, const std::string& keep_as = "");

  /// Call this before connecting a client that has logged in. It makes a named database (a seeded
  /// one's name, two underscores and a suffix) that does not exist, and throws NotFound for one
  /// that was reclaimed. For any other name it returns at once.
  void open(const std::string& name);

  /// Puts a database back to its fixtures, or into a saved `state`, under the same name. Its
  /// backends are ended, unless the frontend keeps them. With `keep_as`, what it held is set aside
  /// under that label.
  std::optional<Kept> reset(const std::string& name, const std::string& state = "",
                            const std::string& keep_as = "");

  /// Saves what is committed in a database as `state`, in place of any earlier state of that name.
  /// Its backends are ended.
  void save(const std::string& name, const std::string& state);

  /// The oldest first. It also answers after stop().
  [[nodiscard]] std::vector<Kept> kept() const;

  /// Makes every call give up.
  void stop();

 private:
  Holdings& holdings();

  const postgres::Cluster& cluster_;
  const postgres::Server& server_;
  const snapshot::Snapshot& snapshot_;
  snapshot::DeferredFiles* deferred_;
  Frontend* frontend_ = nullptr;
  mutable std::mutex mutex_;  ///< For the rest.
  bool stopped_ = false;
  std::unique_ptr<Holdings> holdings_;
};

}  // namespace mayfly::pool
