#pragma once

#include <functional>
#include <map>

#include "pool/commit_log.hpp"
#include "pool/pool.hpp"

namespace mayfly::pool {

/// What a database can be made equal to: the fixtures of a seeded database, or a saved state.
struct Origin {
  std::shared_ptr<Stock> stock;
  std::string seeded;  ///< The seeded database that it descends from; empty if none.
};

/// The origins of a server, by name. It is safe from several threads.
class Origins {
 public:
  /// Its arguments must outlive it.
  Origins(const postgres::Cluster& cluster, const snapshot::Snapshot& snapshot,
          snapshot::DeferredFiles* deferred, Catalog& catalog, Pool& pool);

  /// Throws NotFound, or an Error if the database could be neither recycled nor cloned.
  Origin fixtures(const std::string& database);

  /// Throws NotFound.
  Origin state(const std::string& name);

  /// Runs its argument while the database's clients can do without their backends.
  using Pause = std::function<void(const std::function<void()>&)>;

  /// Saves `database`, which descends from `seeded`, as the state `name`.
  void save(const std::string& database, const std::string& seeded, const std::string& name,
            const Pause& pause);

  /// Call it before a copy is handed out.
  void prepare_hand_out();

 private:
  void check_room(const std::string& database, const std::string& name);
  std::unique_ptr<Source> source_from(const std::string& copy, const std::string& description);

  const postgres::Cluster& cluster_;
  const snapshot::Snapshot& snapshot_;
  snapshot::DeferredFiles* deferred_;
  const snapshot::Seeded& seeded_;
  Catalog& catalog_;
  Pool& pool_;
  std::optional<CommitLog> commit_log_;  ///< Only where databases are recycled.
  std::mutex saving_;                    ///< One at a time, so that check_room() holds.
  std::mutex mutex_;                     ///< For the rest.
  std::map<std::string, Origin> fixtures_;
  std::map<std::string, Origin> states_;
};

}  // namespace mayfly::pool
