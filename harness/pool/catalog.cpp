#include "pool/catalog.hpp"

#include <fmt/ranges.h>

#include <thread>

#include "base/strings.hpp"
#include "os/process_status.hpp"
#include "pool/errors.hpp"
#include "pool/statements.hpp"
#include "postgres/access.hpp"
#include "postgres/quote.hpp"
#include "probe/libraries/questions.hpp"

namespace mayfly::pool {
namespace {

using postgres::quote_literal;

constexpr Seconds time_for_backend_to_end{1};
constexpr Seconds pause_before_retry{0.01};
/// With the makers' and cleaners' sessions, it must keep within postgres::most_own_sessions.
constexpr std::ptrdiff_t most_callers_at_once = 3;

/// What only a session inside the database {0} can undo.
constexpr const char* inner_obstacles_sql = R"(
  SELECT format('ROLLBACK PREPARED %L', gid) FROM pg_prepared_xact() WHERE dbid = {0}
  UNION ALL
  SELECT format(step, subname) FROM pg_subscription, unnest(ARRAY[
    'ALTER SUBSCRIPTION %I DISABLE', 'ALTER SUBSCRIPTION %I SET (slot_name = NONE)',
    'DROP SUBSCRIPTION %I']) AS step WHERE subdbid = {0})";

/// Of the copy {0}: whether it is open under the name {1}, whether there is a standby ({2}), and
/// whether it is open at all.
constexpr const char* copy_status_sql = R"(
  SELECT datallowconn AND datname = {1}, EXISTS ({2}),
    datallowconn
  FROM pg_database WHERE oid = {0})";

std::string closed_copy_sql(const std::string& source, const std::string& name, int major) {
  return postgres::create_database_sql(name, source, major) + " ALLOW_CONNECTIONS false";
}

std::string session_setup() {
  return fmt::format(session_setup_sql, fmt::arg("roles_match", roles_match_sql),
                     fmt::arg("standbys", standbys_sql),
                     fmt::arg("digest", shared_digest_sql("d", "$1")));
}

}  // namespace

Catalog::Catalog(const postgres::Cluster& cluster, const postgres::Server& server,
                 const std::string& home, snapshot::DeferredFiles* deferred)
    : base_(cluster.data() / "base"),
      server_(server),
      deferred_(deferred),
      sessions_(server, home, session_setup()),
      turns_(most_callers_at_once) {}

auto Catalog::take_turn() {
  turns_.acquire();
  return std::unique_ptr<Catalog, void (*)(Catalog*)>(
      this, [](Catalog* catalog) { catalog->turns_.release(); });
}

/// Runs what a caller of the pool waits for. Tests can hold locks, end the pool's sessions and use
/// up the connections, all for a moment, so a failure is tried again. `action` is told if it is.
template <typename Action>
auto Catalog::with_retries(const Action& action) {
  const Stopwatch waited;
  for (bool is_retry = false;; is_retry = true) {
    try {
      const auto turn = take_turn();
      return action(is_retry);
    } catch (const Refused&) {
      throw;
    } catch (const Error&) {
      if (stopping_ || (is_retry && waited.seconds() > time_for_retries.count())) throw;
    }
    if (is_retry) std::this_thread::sleep_for(pause_before_retry);
  }
}

/// Gives `action` a session in a database that may be refusing connections.
template <typename Action>
void Catalog::visit(const std::string& oid, const Action& action) {
  // A row that is open already is not touched, as a prepared transaction may have locked it.
  const auto allow = [&](bool allowed) {
    return sessions_.query(fmt::format(
        "UPDATE pg_database SET datallowconn = {0} WHERE oid = {1} AND datallowconn <> {0} "
        "RETURNING oid",
        allowed, oid));
  };
  const bool was_closed = !allow(true).empty();
  action(postgres::connect_as_admin(server_, end_sessions(oid)));
  if (was_closed) allow(false);
}

std::string Catalog::unused_oid() {
  const std::lock_guard lock(mutex_);
  if (unused_oids_.empty()) {
    for (const auto& row :
         sessions_.query("SELECT pg_nextoid('pg_database', 'oid', 'pg_database_oid_index') "
                         "FROM generate_series(1, 64) ORDER BY 1 DESC")) {
      unused_oids_.push_back(row[0]);
    }
  }
  std::string oid = std::move(unused_oids_.back());
  unused_oids_.pop_back();
  return oid;
}

void Catalog::adopt(const std::string& oid, const std::string& name,
                    const Description& description) {
  sessions_.query(
      fmt::format("EXECUTE adopt({}, {}, {})", oid, quote_literal(name), description.contents));
}

void Catalog::clone(const std::string& source, const std::string& name) {
  sessions_.query(closed_copy_sql(source, name, server_.major()));
}

std::string Catalog::clone_in_use(const std::string& source, const std::string& name) {
  const std::string oid = oid_of(source);
  return with_retries([&](bool is_retry) {
    if (!sessions_.query("SELECT FROM pg_prepared_xact() WHERE dbid = " + oid).empty()) {
      throw Refused("{} has a prepared transaction; commit it or roll it back first", source);
    }
    if (is_retry) sessions_.query("DROP DATABASE IF EXISTS " + postgres::quote_identifier(name));
    end_sessions(oid);
    postgres::Connection session = sessions_.take();
    session.send(closed_copy_sql(source, name, server_.major()));
    // Its lock holds off new sessions, but it waits for any that slipped in before that.
    while (!session.is_done(Seconds(0.05))) end_sessions(oid);
    session.collect();
    std::string description = describe_database(session, source, name);
    sessions_.give_back(std::move(session));
    return description;
  });
}

postgres::Rows Catalog::ask(const std::string& sql) {
  return with_retries([&](bool) { return sessions_.query(sql); });
}

std::string Catalog::oid_of(const std::string& name) {
  const postgres::Rows rows = ask(fmt::format("EXECUTE oid_of({})", quote_literal(name)));
  return rows.empty() ? "" : rows[0][0];
}

std::vector<std::string> Catalog::oids() {
  return split(ask("SELECT string_agg(oid::text, ' ') FROM pg_database").at(0).at(0), ' ');
}

std::uint64_t Catalog::size_of(const std::string& name) {
  return std::stoull(ask(fmt::format("SELECT pg_database_size({})", quote_literal(name)))[0][0]);
}

bool Catalog::is_closed(const std::string& name) {
  return ask("SELECT FROM pg_database WHERE datallowconn AND datname = " + quote_literal(name))
      .empty();
}

bool Catalog::is_unused(const std::string& oid, const std::string& name) {
  return !ask(fmt::format("SELECT FROM pg_database WHERE oid = {0} AND datname = {1} AND NOT "
                          "EXISTS (SELECT FROM pg_stat_get_activity(NULL) WHERE datid = {0})",
                          oid, quote_literal(name)))
              .empty();
}

std::optional<std::string> Catalog::hand_out(const HandOut& request) {
  return with_retries([&](bool is_retry) {
    if (!is_retry) {
      if (auto old = try_hand_out(request, request.description.properties)) return old;
    } else if (request.aside) {
      for (const auto& row : sessions_.query("EXECUTE oid_of(" + quote_literal(request.name) + ")"))
        if (row[0] != request.oid) remove_obstacles(row[0]);
    }
    return hand_out_after_checks(request);
  });
}

/// Finds out which of the statement's conditions failed, and mends it where that can be done.
std::optional<std::string> Catalog::hand_out_after_checks(const HandOut& request) {
  const postgres::Rows found = sessions_.query(
      fmt::format(copy_status_sql, request.oid, quote_literal(request.name), standbys_sql));
  if (found.empty()) return std::nullopt;
  // It did commit: no database had the name, or the session was ended before it could say so.
  if (found[0][0] == "t") return request.aside ? rename_and_evict("", request.aside->name) : "";
  if (request.is_recycled && found[0][1] == "t") {
    throw Refused(
        "a standby is streaming from this server, and it could not follow a recycled database; "
        "start the server with --isolation clone");
  }
  if (found[0][2] == "t") return std::nullopt;

  postgres::Connection session = sessions_.take();
  const RoleMatch match(session, request.description);
  sessions_.give_back(std::move(session));
  if (match.changes_oids()) {
    visit(request.oid, [&](postgres::Connection inside) { match.apply(std::move(inside)); });
  }
  if (auto old = try_hand_out(request, match.properties())) return old;
  const postgres::Rows named =
      sessions_.query("EXECUTE oid_of(" + quote_literal(request.name) + ")");
  return request.aside && named == postgres::Rows{{request.oid}} ? std::optional<std::string>("")
                                                                 : std::nullopt;
}

/// In one round trip. Nothing where the copy was not opened, but also where it was meant to replace
/// a database and there was none.
std::optional<std::string> Catalog::try_hand_out(const HandOut& request,
                                                 const std::string& properties) {
  const std::optional<Aside>& aside = request.aside;
  const std::string sql = fmt::format("EXECUTE hand_out({}, {}, {}, {}, {}, {})", request.oid,
                                      quote_literal(request.name), properties,
                                      aside ? quote_literal(aside->name) : "NULL",
                                      aside && aside->stays_open, request.is_recycled);
  if (!aside) return sessions_.query(sql).empty() ? std::nullopt : std::optional<std::string>("");
  const std::string old = rename_and_evict(sql, aside->name);
  return old.empty() ? std::nullopt : std::optional(old);
}

bool Catalog::while_vacant(const std::string& oid, const std::string& name,
                           const Description& description, const std::vector<pid_t>& backends,
                           const std::function<bool(std::uint64_t)>& work) {
  const auto turn = take_turn();
  postgres::Connection session = sessions_.take();
  const postgres::Rows fit =
      session.query(fmt::format("BEGIN; EXECUTE is_as_described({}, {}, {})", oid,
                                quote_literal(name), description.properties));
  const std::string vacate =
      fmt::format("{} {} {} */", probe::vacate_question, oid, fmt::join(backends, " "));
  const bool is_vacant = !fit.empty() && session.query_value(vacate) == "1";
  // Recovery must not replay what was logged of pages that have been put back.
  if (is_vacant && server_.must_recover()) session.query("CHECKPOINT");
  const bool is_done = is_vacant && work(std::stoull(fit[0][0]));
  session.query("COMMIT");
  sessions_.give_back(std::move(session));
  return is_done;
}

void Catalog::set_aside(const std::string& oid, const Aside& aside) {
  with_retries([&](bool is_retry) {
    if (is_retry) remove_obstacles(oid);
    rename_and_evict(fmt::format("EXECUTE set_aside({}, {}, {})", oid, quote_literal(aside.name),
                                 aside.stays_open),
                     aside.name);
  });
}

/// Commits `rename`, and then clears out the database that has `new_name`. Returns its oid, which
/// is empty if there is none.
std::string Catalog::rename_and_evict(const std::string& rename, const std::string& new_name) {
  const std::string evict = fmt::format("EXECUTE evict({})", quote_literal(new_name));
  postgres::Rows rows = sessions_.query(fmt::format("BEGIN; {}; COMMIT; {}", rename, evict));
  if (!rows.empty() && rows[0][1] == "t") {
    remove_obstacles(rows[0][0]);
    rows = sessions_.query(evict);
    if (!rows.empty() && rows[0][1] == "t") throw Error("the database's sessions do not end");
  }
  return rows.empty() ? "" : rows[0][0];
}

/// Waits for them too. Returns the database's name, which is empty if it is gone.
std::string Catalog::end_sessions(const std::string& oid) {
  const postgres::Rows rows = sessions_.query(fmt::format("EXECUTE end_sessions({})", oid));
  if (rows.empty()) return "";
  for (const auto& word : split(rows[0][1], ' ')) {
    if (const auto pid = parse_number<pid_t>(word)) wait_for_end(*pid, time_for_backend_to_end);
  }
  return rows[0][0];
}

void Catalog::remove_obstacles(const std::string& oid) {
  sessions_.query(fmt::format(
      "SELECT pg_terminate_backend(pid) FROM pg_locks "
      "WHERE classid = 'pg_database'::regclass AND objid = {} AND pid <> pg_backend_pid()",
      oid));
  if (end_sessions(oid).empty()) return;
  sessions_.query(
      "SELECT pg_drop_replication_slot(slot_name) FROM pg_get_replication_slots() WHERE datoid = " +
      oid);
  const postgres::Rows statements = sessions_.query(fmt::format(inner_obstacles_sql, oid));
  if (statements.empty()) return;
  visit(oid, [&](postgres::Connection inside) {
    for (const auto& statement : statements) inside.query(statement[0]);
  });
}

}  // namespace mayfly::pool
