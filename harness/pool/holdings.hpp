#pragma once

#include <map>
#include <set>

#include "pool/databases.hpp"
#include "pool/origins.hpp"

namespace mayfly::pool {

/// Which database has which name. It does the work of Databases, once that is first needed.
class Holdings {
 public:
  Holdings(const postgres::Cluster& cluster, const postgres::Server& server,
           const snapshot::Snapshot& snapshot, snapshot::DeferredFiles* deferred,
           Frontend* frontend);

  std::string lease(const std::string& database, const std::string& state);
  std::optional<Kept> release(const std::string& name, const std::string& keep_as);
  void open(const std::string& name);
  std::optional<Kept> reset(const std::string& name, const std::string& state,
                            const std::string& keep_as);
  void save(const std::string& name, const std::string& state);
  std::vector<Kept> kept();
  void stop();

 private:
  /// `other` is a seeded database, or one that a client created, after its first reset.
  enum class Kind { leased, named, other };

  struct Held {
    Lease lease;
    Kind kind;
    std::string seeded;  ///< Whose fixtures a reset goes back to.
    Pool::Clock::time_point last_used = Pool::Clock::now();
  };

  static constexpr size_t most_kept = 10;

  struct Installed {
    Lease lease;
    std::string replaced_oid;
  };

  Installed install(const Origin& origin, const std::string& name,
                    const std::optional<Aside>& aside = std::nullopt);
  bool may_rewind(const Origin& origin, const std::string& name);
  bool rewind(const std::string& name, const std::vector<pid_t>& backends);
  Lease acquire(const Origin& origin, Pool::Purpose purpose);
  void open_locked(const std::string& name);
  bool hold(const std::string& name, Held held);
  void set_aside_renamed(const std::string& name);
  Lease take_replaced(const Origin& origin, const std::string& name, const std::string& oid);
  std::pair<Kind, std::string> kind_and_origin(const std::string& name);
  void with_sessions_carried(const std::string& name, const Change& change);
  Aside aside_for(const std::string& keep_as);
  std::optional<Kept> keep_or_drop(Lease lease, const Aside& aside, const std::string& keep_as);
  bool give_back_dropped();
  bool reclaim_named();
  bool reclaim_kept();

  const snapshot::Seeded& seeded_;
  Frontend* frontend_;
  std::string home_;
  Catalog catalog_;
  Pool pool_;
  Origins origins_;
  NameLocks names_;

  std::mutex mutex_;  ///< For the rest.
  std::map<std::string, Held> held_;
  std::list<Lease> renamed_;  ///< A client gave them other names, so they last until it drops them.
  std::list<std::pair<Kept, Lease>> kept_;
  size_t kept_so_far_ = 0;
  std::set<std::string> reclaimed_;
};

}  // namespace mayfly::pool
