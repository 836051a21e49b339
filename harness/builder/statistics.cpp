#include "builder/statistics.hpp"

namespace mayfly::builder {

std::string analyze_large_tables(postgres::Connection& admin) {
  const postgres::Rows tables = admin.query(R"(
    SELECT oid::regclass, oid FROM pg_class
    WHERE relkind IN ('r', 'm') AND relpersistence <> 't' AND oid >= 16384
      AND pg_relation_size(oid) >= 10 * 8192)");
  if (tables.empty()) return "";
  std::string ids;
  for (const auto& table : tables) ids += (ids.empty() ? "" : ",") + table[1];
  // The statistics of a table that the fixtures have analysed themselves are only brought up to
  // date.
  std::string undo = admin.query_value(R"(
    WITH new (id) AS (
      SELECT id FROM unnest($1::oid[]) AS id WHERE NOT EXISTS (SELECT FROM pg_statistic WHERE starelid = id))
    SELECT format('UPDATE pg_class SET relpages = p, reltuples = t, relallvisible = v
                   FROM (VALUES %s) AS old (id, p, t, v) WHERE oid = id::oid;
                   DELETE FROM pg_statistic WHERE starelid IN (%s)',
                  string_agg(format('(%s, %s, %s, %s)', oid, relpages, reltuples, relallvisible), ', '),
                  string_agg(oid::text, ', '))
    FROM pg_class WHERE oid IN (TABLE new UNION SELECT indexrelid FROM pg_index WHERE indrelid IN (TABLE new))
    HAVING count(*) > 0 UNION ALL SELECT '')",
                                       {"{" + ids + "}"});
  // Functions in index expressions may count on the database's own search path.
  admin.query(R"(
    SELECT set_config('search_path', coalesce((
      SELECT substr(item, length('search_path=') + 1) FROM pg_db_role_setting, unnest(setconfig) AS item
      WHERE setdatabase = (SELECT oid FROM pg_database WHERE datname = current_database())
        AND setrole = 0 AND item LIKE 'search\_path=%'), 'public'), false))");
  for (const auto& table : tables) {
    try {
      admin.query("ANALYZE " + table[0]);
    } catch (const postgres::SqlError& error) {
      // Autovacuum would pass over such a table too. Class 53 is a lack of room or memory.
      if (error.fields().state.starts_with("53")) throw;
    }
  }
  return undo;
}

}  // namespace mayfly::builder
