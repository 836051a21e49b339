#include "service/supervisor.hpp"

#include <algorithm>

#include "os/signals.hpp"
#include "postgres/access.hpp"

namespace mayfly::service {
namespace {

constexpr Seconds longest_pause{5};

/// Text that changes when a client comes and goes, or a database is made. Nothing while one is
/// connected. PostgreSQL 13 counts no sessions, but each one commits a transaction.
std::optional<std::string> traces_of_clients(const sandbox::Sandbox& sandbox) {
  constexpr const char* sql = R"(
      SELECT (SELECT count(*) FROM pg_stat_activity
              WHERE client_port IS NOT NULL AND application_name <> 'mayfly'),
             txid_snapshot_xmax(txid_current_snapshot()) || ' ' ||
             (SELECT coalesce(sum(coalesce((to_jsonb(d) ->> 'sessions')::bigint, xact_commit)), 0)
              FROM pg_stat_database d WHERE datname <> current_database()))";
  if (sandbox.has_gateway_clients()) return std::nullopt;  // An idle one may have no backend.
  try {
    const bool tests_use_postgres = sandbox.endpoint().database == "postgres";
    const auto row =
        postgres::connect_as_admin(sandbox.server(), tests_use_postgres ? "template1" : "postgres")
            .query(sql);
    if (row.at(0).at(0) == "0") return row[0].at(1);
    return std::nullopt;
  } catch (const Error&) {
    return std::nullopt;  // Such as a server with no connection to spare.
  }
}

Ending watch(const sandbox::Sandbox& sandbox, Registration& registration,
             std::optional<Seconds> idle_timeout) {
  const Seconds pause = idle_timeout ? std::min(*idle_timeout / 8, longest_pause) : longest_pause;
  std::optional<std::string> traces;
  Stopwatch idle;
  while (!wait_for({{sandbox.server().fd()}}, pause)) {
    if (!registration.is_listed()) return Ending::unlisted;
    if (!idle_timeout) continue;
    const auto before = std::exchange(traces, traces_of_clients(sandbox));
    if (registration.was_kept_awake() || !traces || traces != before) idle.lap();
    if (idle.seconds() >= idle_timeout->count() && registration.close_if_unused())
      return Ending::idle;
  }
  return Ending::server_died;
}

Ending watch_attached(const sandbox::Sandbox& sandbox, Registration& registration) {
  // The process that started the server attaches a moment after it is ready, unless it has died.
  constexpr Seconds time_to_attach{2};
  const Stopwatch waited;
  bool was_used = false;
  while (!wait_for({{sandbox.server().fd()}}, Seconds(0.02))) {
    was_used =
        was_used || registration.was_kept_awake() || waited.seconds() > time_to_attach.count();
    if (was_used && registration.close_if_unused()) return Ending::unused;
  }
  return Ending::server_died;
}

}  // namespace

Ending supervise(const sandbox::Sandbox& sandbox, Registration& registration,
                 const Lifetime& lifetime) {
  try {
    return lifetime.ends_with_last_user ? watch_attached(sandbox, registration)
                                        : watch(sandbox, registration, lifetime.idle_timeout);
  } catch (const Interrupted& interrupted) {
    if (interrupted.signal != stop_request) throw;
    return Ending::asked;
  }
}

}  // namespace mayfly::service
