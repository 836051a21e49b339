#include "pool/catalog.hpp"

#include "base/strings.hpp"
#include "os/children.hpp"
#include "postgres/access.hpp"
#include "postgres/quote.hpp"

namespace mayfly::pool {
namespace {

constexpr Seconds time_for_backend_to_end{1};

/// A drop that waits this long is postponed. For a while after that, so are quicker ones.
constexpr Seconds slow_drop{0.2};
constexpr Seconds quick_drop{0.002};
constexpr Seconds stall_memory{1};

constexpr const char* cancel_at_barrier_sql =
    "SELECT pg_cancel_backend(pid) FROM pg_stat_get_activity({}) "
    "WHERE wait_event = 'ProcSignalBarrier'";

constexpr const char* describe_sql = R"(
  SELECT jsonb_build_object(
    'database', to_jsonb(d) || '{"datallowconn": true, "datistemplate": false}',
    'settings', (SELECT coalesce(jsonb_agg(s), '[]') FROM pg_db_role_setting s
                 WHERE setdatabase = d.oid),
    'comments', (SELECT coalesce(jsonb_agg(c), '[]') FROM pg_shdescription c
                 WHERE (classoid, objoid) = (d.tableoid, d.oid)),
    'labels', (SELECT coalesce(jsonb_agg(l), '[]') FROM pg_shseclabel l
               WHERE (classoid, objoid) = (d.tableoid, d.oid)),
    'dependencies', (SELECT coalesce(jsonb_agg(p), '[]') FROM pg_shdepend p
                     WHERE (dbid, classid, objid) = (0, d.tableoid, d.oid)),
    'inner', (SELECT jsonb_build_object('class', array_agg(classid), 'object', array_agg(objid),
                'part', array_agg(objsubid), 'referred_class', array_agg(refclassid),
                'referred', array_agg(refobjid), 'type', array_agg(deptype))
              FROM pg_shdepend WHERE dbid = d.oid))
  FROM pg_database d WHERE datname = $1)";

/// The rows that CREATE DATABASE does not copy. {0} is the description, $1 the new oid.
constexpr const char* properties_sql = R"(
  settings AS (
    INSERT INTO pg_db_role_setting SELECT $1, setrole, setconfig
    FROM jsonb_populate_recordset(NULL::pg_db_role_setting, {0}->'settings')),
  comments AS (
    INSERT INTO pg_shdescription SELECT $1, classoid, description
    FROM jsonb_populate_recordset(NULL::pg_shdescription, {0}->'comments')),
  labels AS (
    INSERT INTO pg_shseclabel SELECT $1, classoid, provider, label
    FROM jsonb_populate_recordset(NULL::pg_shseclabel, {0}->'labels')),
  dependencies AS (
    INSERT INTO pg_shdepend SELECT 0, classid, $1, objsubid, refclassid, refobjid, deptype
    FROM jsonb_populate_recordset(NULL::pg_shdepend, {0}->'dependencies')))";

// Inserting the rows, where CREATE DATABASE would need a template and two checkpoints, also lets
// the files be in place before any process can see the database.
constexpr const char* statements_sql = R"(
  SET plan_cache_mode = force_generic_plan;
  SET jit = off;
  SET lock_timeout = '200ms';

  PREPARE adopt (oid, name) AS WITH {1},
    inner_dependencies AS (
      INSERT INTO pg_shdepend
      SELECT $1, p.* FROM jsonb_to_record({0}->'inner') AS i (class oid[], object oid[], part int[],
                            referred_class oid[], referred oid[], type "char"[]),
        unnest(class, object, part, referred_class, referred, type) AS p)
    INSERT INTO pg_database SELECT * FROM jsonb_populate_record(NULL::pg_database,
      {0}->'database' || jsonb_build_object('oid', $1, 'datname', $2));

  PREPARE complete_clone (oid) AS WITH {1}
    UPDATE pg_database d SET (datdba, datacl, datconnlimit) = (o.datdba, o.datacl, o.datconnlimit)
    FROM jsonb_populate_record(NULL::pg_database, {0}->'database') o WHERE d.oid = $1;

  PREPARE end_sessions (oid) AS
    SELECT pid, pg_terminate_backend(pid) FROM pg_stat_get_activity(NULL) WHERE datid = $1;

  PREPARE shut (oid) AS UPDATE pg_database SET datallowconn = false, datistemplate = false
    WHERE oid = $1 AND (datallowconn OR datistemplate);

  PREPARE name_of (oid) AS SELECT datname FROM pg_database WHERE oid = $1)";

}  // namespace

std::string describe_database(postgres::Connection& admin, const std::string& name) {
  const postgres::Rows rows = admin.query(describe_sql, {name});
  if (rows.empty()) {
    throw Error("the fixtures dropped or renamed the database {}; pass its new name to --database",
                name);
  }
  return rows[0][0];
}

std::string Catalog::unused_oid() {
  return query("SELECT pg_nextoid('pg_database', 'oid', 'pg_database_oid_index')").at(0).at(0);
}

void Catalog::adopt(const std::string& oid, const std::string& name) {
  query(fmt::format("EXECUTE adopt({}, {})", oid, postgres::quote_literal(name)));
}

void Catalog::clone(const std::string& source, const std::string& name) {
  query(postgres::create_database_sql(name, source, server_.major()));
  query(fmt::format("EXECUTE complete_clone({})", oid_of(name)));
}

std::string Catalog::oid_of(const std::string& name) {
  const postgres::Rows rows =
      query("SELECT oid FROM pg_database WHERE datname = " + postgres::quote_literal(name));
  return rows.empty() ? "" : rows[0][0];
}

std::vector<pid_t> Catalog::close(const std::string& oid) {
  // The sessions end first, as one of them may hold a lock on the row.
  const postgres::Rows sessions = query(fmt::format(
      "EXECUTE end_sessions({0}); BEGIN; EXECUTE shut({0}); COMMIT; EXECUTE end_sessions({0})",
      oid));
  std::vector<pid_t> pids;
  pids.reserve(sessions.size());
  for (const auto& session : sessions) pids.push_back(parse_number<pid_t>(session[0]).value());
  return pids;
}

void Catalog::drop(const std::string& oid, bool may_postpone) {
  if (!try_drop(oid, may_postpone)) {
    postponed_.push_back(oid);
    return;
  }
  while (!postponed_.empty() && try_drop(postponed_.back(), true)) postponed_.pop_back();
}

bool Catalog::try_drop(const std::string& oid, bool may_postpone) {
  for (bool is_retry = false;; is_retry = true) {
    const postgres::Rows found = query(fmt::format("EXECUTE name_of({})", oid));
    if (found.empty()) return true;
    const std::string& name = found[0][0];
    try {
      if (is_retry) remove_obstacles(oid, name);
      // DROP would end them too, but then sleep for 100 ms.
      for (const pid_t pid : close(oid)) {
        if (const Fd backend = open_process(pid)) wait_for_end(backend, time_for_backend_to_end);
      }
      if (!run_drop(name, may_postpone)) return false;
    } catch (const postgres::SqlError&) {
      if (is_retry) throw;
    }
  }
}

bool Catalog::run_drop(const std::string& name, bool may_postpone) {
  postgres::Connection& session = session_.value();
  const bool is_stalled = since_stall_ && since_stall_->seconds() < stall_memory.count();
  bool postponed = false;
  try {
    session.send(fmt::format("DROP DATABASE {} WITH (FORCE)", postgres::quote_identifier(name)));
    // The wait comes after the buffers are discarded and the checkpoint is over.
    while (may_postpone && !postponed && !session.is_done(is_stalled ? quick_drop : slow_drop)) {
      if (!watcher_) watcher_ = postgres::connect_as_admin(server_, "postgres");
      postponed =
          !watcher_->query(fmt::format(cancel_at_barrier_sql, session.backend_pid())).empty();
    }
    session.collect();
    return true;
  } catch (const Error&) {
    if (postponed && !is_stalled) since_stall_.emplace();
    if (postponed) return false;
    session_.reset();
    watcher_.reset();
    throw;
  }
}

void Catalog::remove_obstacles(const std::string& oid, const std::string& name) {
  query(fmt::format(R"(
    SELECT pg_terminate_backend(pid) FROM pg_locks
    WHERE classid = 'pg_database'::regclass AND objid = {} AND pid <> pg_backend_pid())",
                    oid));
  // These can be undone only from inside the database.
  const postgres::Rows statements = query(fmt::format(R"(
    SELECT format('ROLLBACK PREPARED %L', gid) FROM pg_prepared_xacts WHERE database = {}
    UNION ALL
    SELECT format(step, subname) FROM pg_subscription, unnest(ARRAY[
      'ALTER SUBSCRIPTION %I DISABLE', 'ALTER SUBSCRIPTION %I SET (slot_name = NONE)',
      'DROP SUBSCRIPTION %I']) AS step WHERE subdbid = {})",
                                                      postgres::quote_literal(name), oid));
  if (statements.empty()) return;
  // A prepared transaction may hold the lock on a row that is open already.
  query(fmt::format(
      "UPDATE pg_database SET datallowconn = true WHERE oid = {} AND NOT datallowconn", oid));
  postgres::Connection inside = postgres::connect_as_admin(server_, name);
  for (const auto& statement : statements) inside.query(statement[0]);
}

void Catalog::vacuum() {
  query(
      "VACUUM (SKIP_LOCKED, TRUNCATE false) pg_database, pg_shdepend, pg_db_role_setting, "
      "pg_shdescription, pg_shseclabel");
}

postgres::Rows Catalog::query(const std::string& sql) {
  for (bool is_new = !session_;; is_new = true) {
    try {
      if (is_new) {
        const std::string json = postgres::quote_literal(description_) + "::jsonb";
        postgres::Connection opened = postgres::connect_as_admin(server_, "postgres");
        opened.query(fmt::format(statements_sql, json, fmt::format(properties_sql, json)));
        session_ = std::move(opened);
      }
      return session_->query(sql);
    } catch (const Error&) {
      // After any failure the session is dropped, as it may be in an aborted transaction.
      const bool was_ended = session_ && !session_->is_open();
      session_.reset();
      if (is_new || !was_ended) throw;
    }
  }
}

}  // namespace mayfly::pool
