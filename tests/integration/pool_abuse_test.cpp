// MAYFLY_CYCLES and MAYFLY_SEED make this the long run that docs/per-test.md reports.

#include <array>
#include <random>

#include "base/parallel.hpp"
#include "integrations/cpp/mayfly/database.hpp"
#include "postgres/access.hpp"
#include "support/project.hpp"
#include "support/sandboxes.hpp"

namespace mayfly::testing {
namespace {

constexpr const char* fixture = R"(
  CREATE EXTENSION amcheck;
  CREATE ROLE keeper; CREATE ROLE reader;
  CREATE TABLE parent (id serial PRIMARY KEY, name text UNIQUE, blob text);
  CREATE TABLE child (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, parent int REFERENCES parent);
  CREATE UNLOGGED TABLE scratch (id serial PRIMARY KEY, note text);
  CREATE TABLE vacant (id int PRIMARY KEY);
  INSERT INTO parent (name) SELECT md5(n::text) FROM generate_series(1, 3000) n;
  UPDATE parent SET blob = (SELECT string_agg(name, '') FROM parent) WHERE id = 1;
  INSERT INTO child (parent) SELECT generate_series(1, 200);
  INSERT INTO scratch (note) VALUES ('unlogged');
  CREATE MATERIALIZED VIEW totals AS SELECT count(*) FROM child;
  SELECT lo_from_bytea(4711, 'a large object');
  ALTER TABLE child OWNER TO keeper;
  GRANT SELECT ON parent TO reader;
  ALTER DATABASE test OWNER TO keeper;
  ALTER DATABASE test CONNECTION LIMIT 77;
  ALTER DATABASE test SET search_path = public, "odd, name";
  ALTER ROLE reader IN DATABASE test SET work_mem = '7MB';
  REVOKE TEMPORARY ON DATABASE test FROM PUBLIC;
  GRANT CREATE ON DATABASE test TO reader;
  COMMENT ON DATABASE test IS 'it''s a {comment} \ too';
)";

/// Run inside the database, whose name is {0}.
constexpr std::array inside_abuse{
    "INSERT INTO parent (name) SELECT random() FROM generate_series(1, 500)",
    "UPDATE parent SET name = name || 'x' WHERE id % 7 = 0",
    "DELETE FROM child WHERE id > 3",
    "INSERT INTO vacant SELECT generate_series(1, 2000)",
    "TRUNCATE parent, child, scratch RESTART IDENTITY",
    "UPDATE scratch SET note = 'changed'",
    "DROP TABLE parent CASCADE",
    "ALTER TABLE parent ALTER id TYPE bigint, ADD extra float DEFAULT random()",
    "CREATE TABLE fresh AS SELECT generate_series(1, 5000) AS n",
    "CREATE TEMP TABLE passing AS SELECT 1",
    "CREATE INDEX CONCURRENTLY ON parent (lower(name))",
    "SELECT setval('parent_id_seq', 99999), nextval('scratch_id_seq')",
    "SELECT lo_put(4711, 2, 'over'), lo_create(0)",
    "SELECT lo_unlink(4711)",
    "REFRESH MATERIALIZED VIEW totals",
    "ALTER TABLE scratch SET LOGGED",
    "REVOKE ALL ON parent FROM reader",
    "ALTER TABLE parent OWNER TO reader",
    "DROP SCHEMA public CASCADE",
    "VACUUM FULL parent",
    "VACUUM FULL pg_class",
    "VACUUM FULL pg_attribute",
    "VACUUM (FREEZE, ANALYZE) parent, child, pg_proc",
    "REINDEX TABLE pg_class",
    "CHECKPOINT",
    "CHECKPOINT",
    "ALTER DATABASE {0} SET default_transaction_read_only = on",
    "ALTER DATABASE {0} RESET ALL",
    "ALTER ROLE reader IN DATABASE {0} SET work_mem = '1MB'",
    "ALTER DATABASE {0} OWNER TO reader",
    "ALTER DATABASE {0} IS_TEMPLATE true",
    "ALTER DATABASE {0} CONNECTION LIMIT 0",
    "REVOKE ALL ON DATABASE {0} FROM PUBLIC, reader",
    "COMMENT ON DATABASE {0} IS NULL",
};

/// Run last, on the connection that then stays open.
constexpr std::array parting_abuse{
    "SELECT",
    "BEGIN; DELETE FROM child",
    "BEGIN; LOCK pg_class",
    "BEGIN; ALTER DATABASE {0} CONNECTION LIMIT 1",
    "BEGIN; DELETE FROM child; PREPARE TRANSACTION '{0}'",
    "COPY vacant FROM STDIN",
};

/// Run from another database, once the holder has left its own.
constexpr std::array outside_abuse{
    "DROP DATABASE {0} WITH (FORCE)",
    "ALTER DATABASE {0} RENAME TO renamed_{0}",
    "ALTER DATABASE {0} ALLOW_CONNECTIONS false",
    "BEGIN; COMMENT ON DATABASE {0} IS 'left open'",
};

/// Earlier abuse may have removed what a statement needs.
template <size_t Count>
void try_one(postgres::Connection& connection, const std::array<const char*, Count>& statements,
             const std::string& name, std::mt19937& random) {
  try {
    connection.query(fmt::format(fmt::runtime(statements.at(random() % Count)), name));
  } catch (const postgres::SqlError& error) {
    // Class XX is damaged data, and 58 a missing file.
    if (error.fields().state.starts_with("XX") || error.fields().state.starts_with("58")) throw;
  }
}

/// All that can be seen of a database. Throws if amcheck finds damage.
std::string portrait(const sandbox::Sandbox& sandbox, const std::string& name) {
  const postgres::Endpoint endpoint = sandbox.endpoint().with_database(name);
  const Captured dump =
      capture({.arguments = {sandbox.cluster().installation.program("pg_dump"), "--create"},
               .environment = endpoint.variables()});
  if (!dump.status.ok()) throw Error("{}", dump.errors);
  auto lines = split(replace_all(dump.output, name, "test"), '\n');
  std::erase_if(lines, [](const std::string& line) { return contains(line, "restrict "); });

  postgres::Connection connection(endpoint);
  connection.query(R"(
    SELECT bt_index_check(oid, heapallindexed => true) FROM pg_class WHERE relkind = 'i'
      AND (oid >= 16384 OR relname LIKE 'pg_class%' OR relname LIKE 'pg_attribute%'))");
  if (sandbox.server().major() >= 14) {
    lines.push_back(connection.query_value(R"(
      SELECT count(*) FROM pg_class c, verify_heapam(c.oid)
      WHERE relkind IN ('r', 'm', 't') AND NOT relisshared)"));
  }
  lines.push_back(connection.query_value(R"(
    SELECT string_agg(concat_ws(' ', classid, refobjid, deptype), ', ' ORDER BY classid, refobjid, deptype)
    FROM pg_shdepend, pg_database d
    WHERE datname = current_database() AND (dbid = d.oid OR (classid, objid) = (1262, d.oid)))"));
  return join(lines, "\n");
}

void abuse(const sandbox::Sandbox& sandbox, const std::string& expected, std::mt19937 random) {
  // Declared first, these are still open when the database is given back.
  std::optional<postgres::Connection> inside;
  std::optional<postgres::Connection> outside;
  const Database database(api_of(sandbox));
  const std::string name = database.name();
  if (const std::string seen = portrait(sandbox, name); seen != expected) {
    throw Error("{} differs from the fixtures:\n{}", name, seen);
  }
  inside.emplace(sandbox.endpoint().with_database(name));
  for (auto count = random() % 6; count > 0; --count) try_one(*inside, inside_abuse, name, random);
  if (random() % 6 != 0) {
    try_one(*inside, parting_abuse, name, random);
    return;
  }
  inside.reset();
  try_one(outside.emplace(sandbox.endpoint()), outside_abuse, name, random);
}

void check_abuse(const postgres::Settings& settings, const std::string& method, size_t usual_cycles,
                 const std::string& more_fixture = "") {
  const size_t cycles =
      std::stoul(inherited_variable("MAYFLY_CYCLES").value_or(std::to_string(usual_cycles)));
  sandbox::SandboxOptions options = seeded_with(fixture + more_fixture);
  options.spec.settings = settings;
  options.spec.settings["max_prepared_transactions"] = "100";
  // A long run may be suspended for a while.
  options.spec.settings["authentication_timeout"] = "10min";
  sandbox::Sandbox sandbox(options);
  CHECK(pool::isolation_name(sandbox.isolation().method) == method);
  const std::string expected = portrait(sandbox, "test");
  CHECK_CONTAINS(expected, "ALTER ROLE reader IN DATABASE test SET work_mem");
  postgres::Connection main(sandbox.endpoint());
  main.query("DELETE FROM child; DROP TABLE scratch; ALTER DATABASE test RESET ALL; CHECKPOINT");

  const auto seed = std::stoul(inherited_variable("MAYFLY_SEED").value_or("1"));
  try {
    parallel_for(cycles, 4, [&](size_t cycle) {
      std::seed_seq seeds{seed, cycle};
      abuse(sandbox, expected, std::mt19937(seeds));
    });
  } catch (const Error& error) {
    FAIL(std::string(error.what()), "\n", sandbox.server().log_excerpt());
  }

  // A database is open again for a moment while its prepared transaction is rolled back.
  CHECK(eventually([&] {
    const postgres::Rows left = main.query(R"(
      SELECT FROM pg_database
      WHERE datname LIKE 'renamed%'
      UNION ALL SELECT FROM pg_prepared_xacts)");
    return left.empty();
  }));
  CHECK(sandbox.stop().value_or("") == "");
}

TEST_CASE("a recycled database equals the fixtures, whatever its last holder did") {
  check_abuse({}, "recycle", 100);
}

TEST_CASE("so does one of so many files that its changes are logged") {
  // pg_dump passes over an extension's tables, which keeps this quick.
  check_abuse({}, "recycle", 30, R"(
    SELECT format('CREATE TABLE pad%s (); ALTER EXTENSION amcheck ADD TABLE pad%1$s', n)
    FROM generate_series(1, 1800) n \gexec)");
}

TEST_CASE("so does a cloned one") {
  check_abuse({{"autovacuum", "on"}}, "clone", 30);
}

}  // namespace
}  // namespace mayfly::testing
