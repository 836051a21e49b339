#pragma once

namespace mayfly::pool {

/// Prepares, in one of the pool's sessions, the statements that Catalog runs for every test. The
/// names in braces stand for the parts below, and for shared_digest_sql().
constexpr const char* session_setup_sql = R"(
  SET plan_cache_mode = force_generic_plan;
  SET jit = off;
  SET enable_seqscan = off;
  SET enable_bitmapscan = off;
  SET lock_timeout = '100ms';

  -- CREATE DATABASE would need a template and two checkpoints. Inserting the rows also lets the
  -- files be in place before any process can see the database. $3 is Description::contents.
  PREPARE adopt (oid, name, jsonb) AS
    WITH objects AS (
      INSERT INTO pg_shdepend
      SELECT $1, p.* FROM jsonb_to_record($3->'objects') AS o (class oid[], object oid[],
                            part int[], referred_class oid[], referred oid[], type "char"[]),
        unnest(class, object, part, referred_class, referred, type) AS p)
    INSERT INTO pg_database SELECT * FROM jsonb_populate_record(NULL::pg_database,
      $3->'database' || jsonb_build_object('oid', $1, 'datname', $2));

  -- Opens the copy $1 as $2 with the properties $3, and renames the present $2 to $4, which stays
  -- open if $5. It returns no row and changes nothing unless the copy is as it was made, the
  -- roles are as described and, if $6, there is no standby.
  PREPARE hand_out (oid, name, jsonb, name, bool, bool) AS
    WITH fit AS (
      SELECT FROM pg_database WHERE oid = $1 AND NOT datallowconn AND datconnlimit = -1
        AND datdba = 10 AND datacl IS NULL
        AND NOT EXISTS (SELECT FROM pg_db_role_setting WHERE setdatabase = $1)
        AND NOT EXISTS (SELECT FROM pg_shdescription WHERE objoid = $1 AND classoid = 1262)
        AND {roles_match} AND NOT ($6 AND EXISTS ({standbys}))),
    old AS (
      UPDATE pg_database SET datname = $4, datallowconn = $5, datistemplate = false
      WHERE datname = $2 AND oid <> $1 AND $4 IS NOT NULL AND EXISTS (TABLE fit) RETURNING oid),
    opened AS (
      UPDATE pg_database SET datname = $2, datallowconn = true, datistemplate = false,
        datdba = ($3->>'owner')::oid, datacl = ($3->>'acl')::aclitem[],
        datconnlimit = ($3->>'limit')::int
      -- Counting `old` makes it give up the name first.
      WHERE oid = $1 AND EXISTS (TABLE fit) AND (SELECT count(*) FROM old) >= 0 RETURNING oid),
    settings AS (
      INSERT INTO pg_db_role_setting SELECT oid, setrole, setconfig
      FROM opened, jsonb_populate_recordset(NULL::pg_db_role_setting, $3->'settings')),
    comments AS (
      INSERT INTO pg_shdescription SELECT oid, classoid, description
      FROM opened, jsonb_populate_recordset(NULL::pg_shdescription, $3->'comments')),
    labels AS (
      INSERT INTO pg_shseclabel SELECT oid, classoid, provider, label
      FROM opened, jsonb_populate_recordset(NULL::pg_shseclabel, $3->'labels')),
    dependencies AS (
      INSERT INTO pg_shdepend SELECT 0, classid, oid, objsubid, refclassid, refobjid, deptype
      FROM opened, jsonb_populate_recordset(NULL::pg_shdepend, $3->'dependencies'))
    SELECT FROM opened;

  -- Returns a row if the database $1 is still as it was handed out as $2 with the properties $3,
  -- and nothing will read its changes from the log. The row has the size of a table above which a
  -- scan starts where the last one stopped. xmax shows a change that is not yet committed.
  PREPARE is_as_described (oid, name, jsonb) AS
    SELECT pg_size_bytes(current_setting('shared_buffers')) / 4 FROM pg_database d
    WHERE oid = $1 AND datname = $2 AND datallowconn AND NOT datistemplate AND xmax = 0
      AND {digest} = $3->>'digest' AND {roles_match}
      AND NOT current_setting('restart_after_crash')::bool AND NOT EXISTS ({standbys})
      AND NOT EXISTS (SELECT FROM pg_get_replication_slots() WHERE datoid = $1)
      AND NOT EXISTS (SELECT FROM pg_prepared_xact() WHERE dbid = $1)
      AND NOT EXISTS (SELECT FROM pg_subscription WHERE subdbid = $1);

  PREPARE set_aside (oid, name, bool) AS
    UPDATE pg_database SET datname = $2, datallowconn = $3, datistemplate = false WHERE oid = $1;

  -- Ends a database's sessions and its hold on roles. A session that is still starting is not yet
  -- in pg_stat_activity, but has a lock. Returns its oid, and whether more may be left to remove.
  PREPARE evict (name) AS
    WITH d AS (SELECT oid FROM pg_database WHERE datname = $1),
    objects AS (DELETE FROM pg_shdepend WHERE dbid = (TABLE d)),
    own AS (DELETE FROM pg_shdepend WHERE dbid = 0 AND classid = 1262 AND objid = (TABLE d))
    SELECT oid, (SELECT count(*) FILTER (WHERE CASE WHEN pg_terminate_backend(pid) THEN is_busy END)
        FROM (SELECT pid, false FROM pg_lock_status()
              WHERE classid = 1262 AND objid = d.oid AND mode = 'RowExclusiveLock'
              UNION ALL
              SELECT pid, state NOT LIKE 'idle%' FROM pg_stat_get_activity(NULL) WHERE datid = d.oid
        ) AS sessions (pid, is_busy)) > 0
      OR EXISTS (SELECT FROM pg_get_replication_slots() WHERE datoid = d.oid)
      OR EXISTS (SELECT FROM pg_prepared_xact() WHERE dbid = d.oid)
      OR EXISTS (SELECT FROM pg_subscription WHERE subdbid = d.oid)
    FROM d;

  -- Returns the database's name, and the process ids of the sessions that were told to end.
  PREPARE end_sessions (oid) AS
    SELECT datname, (SELECT string_agg(pid::text, ' ') FILTER (WHERE pg_terminate_backend(pid))
                     FROM pg_stat_get_activity(NULL) WHERE datid = $1)
    FROM pg_database WHERE oid = $1;

  PREPARE oid_of (name) AS SELECT oid FROM pg_database WHERE datname = $1)";

/// Whether each role of the properties $3 still has its oid.
constexpr const char* roles_match_sql =
    "NOT EXISTS (SELECT FROM jsonb_each_text($3->'names') "
    "WHERE pg_get_userbyid(key::oid) <> value)";

/// A logical sender has a database, and a physical one has none.
constexpr const char* standbys_sql =
    "SELECT FROM pg_stat_get_wal_senders() w WHERE w.state <> 'startup' "
    "AND (SELECT datid FROM pg_stat_get_activity(w.pid)) IS NULL";

}  // namespace mayfly::pool
