// How Catalog drops a database.

#include "base/strings.hpp"
#include "pool/catalog.hpp"
#include "postgres/quote.hpp"

namespace mayfly::pool {
namespace {

constexpr size_t drops_between_vacuums = 200;

/// A drop that waits this long is postponed. For a while after that, so are quicker ones.
constexpr Seconds slow_drop{0.2};
constexpr Seconds quick_drop{0.002};
constexpr Seconds stall_memory{1};

constexpr const char* cancel_at_barrier_sql =
    "SELECT pg_cancel_backend(pid) FROM pg_stat_get_activity({}) "
    "WHERE wait_event = 'ProcSignalBarrier'";

}  // namespace

void Catalog::drop(const std::string& oid, bool may_postpone) {
  // Once a drop goes through, the stall is over and the postponed ones can be finished.
  for (std::string next = oid; !next.empty(); may_postpone = true) {
    const bool is_dropped = try_drop(next, may_postpone);
    const std::lock_guard lock(mutex_);
    if (!is_dropped) postponed_.push_back(next);
    next.clear();
    if (is_dropped && !postponed_.empty()) {
      next = postponed_.back();
      postponed_.pop_back();
    }
  }
  // There is no autovacuum to reclaim the rows of dropped databases.
  if (++drops_ % drops_between_vacuums == 0) {
    sessions_.query(
        "VACUUM (SKIP_LOCKED, TRUNCATE false) pg_database, pg_shdepend, pg_db_role_setting, "
        "pg_shdescription, pg_shseclabel");
  }
}

bool Catalog::try_drop(const std::string& oid, bool may_postpone) {
  for (bool is_retry = false;; is_retry = true) {
    try {
      if (is_retry) {
        remove_obstacles(oid);
        sessions_.query(
            "UPDATE pg_database SET datistemplate = false WHERE datistemplate AND oid = " + oid);
      }
      // DROP would end the sessions too, but then sleep for 100 ms.
      const std::string name = end_sessions(oid);
      const auto forget = [&] {
        if (deferred_ != nullptr) deferred_->forget(parse_number<std::uint32_t>(oid).value());
      };
      // DROP lists a folder that is no link, which would restore each file only to delete it.
      if (!fs::is_symlink(base_ / oid)) forget();
      const bool is_dropped = name.empty() || run_drop(name, may_postpone);
      forget();
      return is_dropped;
    } catch (const Error&) {
      if (is_retry) throw;
    }
  }
}

bool Catalog::run_drop(const std::string& name, bool may_postpone) {
  std::unique_lock lock(mutex_);
  const bool is_stalled = since_stall_ && since_stall_->seconds() < stall_memory.count();
  lock.unlock();
  postgres::Connection session = sessions_.take();
  session.send(fmt::format("DROP DATABASE {} WITH (FORCE)", postgres::quote_identifier(name)));
  // The wait comes after the buffers are discarded and the checkpoint is over.
  bool is_cancelled = false;
  while (may_postpone && !is_cancelled && !session.is_done(is_stalled ? quick_drop : slow_drop)) {
    is_cancelled =
        !sessions_.query(fmt::format(cancel_at_barrier_sql, session.backend_pid())).empty();
  }
  bool is_dropped = true;
  try {
    session.collect();
  } catch (const Error&) {
    if (!is_cancelled) throw;
    is_dropped = false;
    lock.lock();
    if (!is_stalled) since_stall_.emplace();
  }
  // A cancel that came too late for this statement could still hit the session's next one.
  if (!is_cancelled || !is_dropped) sessions_.give_back(std::move(session));
  return is_dropped;
}

}  // namespace mayfly::pool
