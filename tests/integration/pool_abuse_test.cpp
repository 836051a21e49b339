// MAYFLY_CYCLES and MAYFLY_SEED make this the long run that docs/per-test.md reports.

#include <unistd.h>

#include <array>
#include <random>
#include <span>

#include "base/parallel.hpp"
#include "integrations/cpp/mayfly/database.hpp"
#include "postgres/access.hpp"
#include "support/project.hpp"
#include "support/sandboxes.hpp"

namespace mayfly::testing {
namespace {

constexpr const char* abused_fixture = R"(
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
  GRANT UPDATE (note) ON scratch TO reader WITH GRANT OPTION;
  CREATE POLICY own ON vacant TO reader, keeper USING (true);
  ALTER DEFAULT PRIVILEGES FOR ROLE keeper GRANT SELECT ON TABLES TO reader;
  ALTER LARGE OBJECT 4711 OWNER TO keeper;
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
    "VACUUM FULL parent",
    "SELECT pg_database_size(current_database())",
    "SELECT pg_relation_size('child'), pg_total_relation_size('scratch')",
    "VACUUM FULL pg_class",
    "VACUUM FULL pg_attribute",
    "VACUUM (FREEZE, ANALYZE) parent, child, pg_proc",
    "REINDEX TABLE pg_class",
    "CHECKPOINT",
    "CHECKPOINT",
    "DROP SCHEMA public CASCADE",
    "GRANT SELECT ON vacant TO user_{0}",
    "GRANT CONNECT ON DATABASE {0} TO user_{0}",
    "ALTER DATABASE {0} SET default_transaction_read_only = on",
    "ALTER DATABASE {0} RESET ALL",
    "ALTER ROLE reader IN DATABASE {0} SET work_mem = '1MB'",
    "ALTER DATABASE {0} OWNER TO reader",
    "ALTER DATABASE {0} IS_TEMPLATE true",
    "ALTER DATABASE {0} CONNECTION LIMIT 0",
    "REVOKE ALL ON DATABASE {0} FROM PUBLIC, reader",
    "COMMENT ON DATABASE {0} IS NULL",
};

/// The first so many change only what a portrait can still be taken of.
constexpr size_t savable_abuse = 27;

/// Run last, on the connection that then stays open.
constexpr std::array parting_abuse{
    "SELECT",
    "BEGIN; DELETE FROM child",
    "BEGIN; LOCK pg_class",
    "BEGIN; ALTER DATABASE {0} CONNECTION LIMIT 1",
    "BEGIN; DELETE FROM child; PREPARE TRANSACTION '{0}'",
    // Making a slot waits for other workers' transactions.
    "SET statement_timeout = 200; SELECT pg_create_logical_replication_slot('{0}', 'pgoutput')",
    "COPY vacant FROM STDIN",
};

/// A reset through the gateway waits seconds for the rest.
constexpr size_t quick_parting_abuse = 6;

/// Run from another database, once the holder has left its own.
constexpr std::array outside_abuse{
    "DROP DATABASE {0} WITH (FORCE)",
    "ALTER DATABASE {0} RENAME TO renamed_{0}",
    "CREATE DATABASE copy_{0} TEMPLATE {0}",
    "ALTER DATABASE {0} ALLOW_CONNECTIONS false",
    "BEGIN; COMMENT ON DATABASE {0} IS 'left open'",
};

/// Run in the main database between tests, while the pool has copies ready. {0} is a new name.
constexpr std::array shared_abuse{
    "DROP OWNED BY reader",
    "REASSIGN OWNED BY keeper TO postgres",
    "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = 'postgres'",
    "ALTER ROLE reader RENAME TO {0}; CREATE ROLE reader",
    "ALTER ROLE keeper RENAME TO {0}; ALTER ROLE reader RENAME TO keeper; CREATE ROLE reader",
};

/// Earlier abuse may have removed what a statement needs.
void try_one(postgres::Connection& connection, std::span<const char* const> statements,
             const std::string& name, std::mt19937& random) {
  try {
    connection.query(fmt::format(fmt::runtime(statements[random() % statements.size()]), name));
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
  // pg_dump lists a policy's roles in the order in which they happen to be stored.
  const std::string text = replace_all(dump.output, " TO reader, keeper ", " TO keeper, reader ");
  auto lines = split(replace_all(text, name, "test"), '\n');
  std::erase_if(lines, [](const std::string& line) { return line.contains("restrict "); });

  postgres::Connection connection(endpoint);
  connection.query(R"(
    SELECT bt_index_check(oid, heapallindexed => true) FROM pg_class WHERE relkind = 'i'
      AND (oid >= 16384 OR relname LIKE 'pg_class%' OR relname LIKE 'pg_attribute%'))");
  if (sandbox.server().major() >= 14) {
    lines.push_back(connection.query_value(R"(
      SELECT count(*) FROM pg_class c, verify_heapam(c.oid)
      WHERE relkind IN ('r', 'm', 't') AND NOT relisshared AND relpersistence <> 't')"));
  }
  lines.push_back(connection.query_value(R"(
    SELECT string_agg(concat_ws(' ', classid, role, deptype), ', ' ORDER BY classid, role, deptype)
    FROM pg_shdepend, pg_get_userbyid(refobjid) AS role, pg_database d
    WHERE datname = current_database() AND (dbid = d.oid OR (classid, objid) = (1262, d.oid)))"));
  return join(lines, "\n");
}

/// One holder of a database, from its lease to its release.
class Abuser {
 public:
  Abuser(const sandbox::Sandbox& sandbox, std::mt19937 random)
      : sandbox_(sandbox), random_(random), api_(api_of(sandbox)), main_(sandbox.endpoint()) {}

  /// Through the gateway, with sessions that stay open from each reset to the next.
  void run_through_resets(const std::string& fixtures, size_t resets) {
    name_ = fmt::format("test__{}", random_());
    const postgres::Endpoint endpoint = sandbox_.endpoint().with_database(name_);
    postgres::Connection idle(endpoint);
    postgres::Connection caller(endpoint);
    idle.query("SET app.name = kept; PREPARE rows AS SELECT count(*) FROM parent; LISTEN news");
    for (size_t count = 0; count < resets; ++count) {
      abuse_from_inside();
      if (random_() % 3 == 0)
        try_one(*inside_, std::span(parting_abuse).first(quick_parting_abuse), name_, random_);
      if (random_() % 4 == 0) {
        mayfly::reset(name_, "", api_);
      } else {
        caller.query("SELECT mayfly_reset()");
      }
      expect_nothing_left();
      if (idle.query_value("EXECUTE rows") != "3000" || idle.query_value("SHOW app.name") != "kept")
        throw Error("an open session of {} differs after a reset", name_);
      if (random_() % 3 != 0) expect(fixtures, "the fixtures after a reset");
    }
    main_.query("SELECT mayfly_drop($1)", {name_});
  }

  void run(const std::string& fixtures) {
    std::optional<Database> database(std::in_place, api_);
    name_ = database->name();
    // A portrait opens every file, so some databases go without, to be abused with files deferred.
    if (random_() % 3 == 0) {
      expect_rows_in_two_sessions();
    } else if (random_() % 4 != 0) {
      expect(fixtures, "the fixtures");
    }
    if (random_() % 4 == 0) {
      abuse();
      mayfly::reset(name_, "", api_);
      expect_nothing_left();
      expect(fixtures, "the fixtures after a reset");
    } else if (random_() % 8 == 0) {
      postgres::Connection changing(sandbox_.endpoint().with_database(name_));
      for (int count = 0; count < 3; ++count)
        try_one(changing, std::span(inside_abuse).first(savable_abuse), name_, random_);
      const std::string saved = portrait(sandbox_, name_);
      // A name for each thread, so that states are replaced too.
      const std::string state = std::to_string(gettid());
      mayfly::save(name_, state, api_);
      abuse();
      mayfly::reset(name_, state, api_);
      expect_nothing_left();
      expect(saved, "its saved state");
    }
    abuse();
    database.reset();
    expect_nothing_left();
  }

 private:
  void expect(const std::string& expected, const std::string& what) const {
    if (const std::string seen = portrait(sandbox_, name_); seen != expected)
      throw Error("{} differs from {}:\n{}\nExpected:\n{}", name_, what, seen, expected);
  }

  void expect_rows_in_two_sessions() const {
    const postgres::Endpoint endpoint = sandbox_.endpoint().with_database(name_);
    std::array sessions{postgres::Connection(endpoint), postgres::Connection(endpoint)};
    for (auto& session : sessions) session.send("SELECT count(*), max(length(blob)) FROM parent");
    for (auto& session : sessions) {
      if (session.collect() != postgres::Rows{{"3000", "96000"}})
        throw Error("{} differs from the fixtures", name_);
    }
  }

  void abuse_from_inside() {
    main_.query("CREATE ROLE user_" + name_);
    inside_.emplace(sandbox_.endpoint().with_database(name_));
    for (auto count = random_() % 6; count > 0; --count)
      try_one(*inside_, inside_abuse, name_, random_);
  }

  /// Its connections stay open.
  void abuse() {
    abuse_from_inside();
    if (random_() % 6 != 0) {
      try_one(*inside_, parting_abuse, name_, random_);
      return;
    }
    inside_.reset();
    const std::string copy = "copy_" + name_;
    try_one(outside_.emplace(sandbox_.endpoint()), outside_abuse, name_, random_);
    if (main_.query("SELECT FROM pg_database WHERE datname = $1", {copy}).empty()) return;
    // Counting reads the first file of every table, so a missing one is an error.
    postgres::connect_as_admin(sandbox_.server(), copy).query(R"(
      SELECT query_to_xml('SELECT count(*) FROM ' || oid::regclass, false, false, '')
      FROM pg_class WHERE relkind = 'r' AND relpersistence <> 't' AND relname !~ '^pad')");
    main_.query("DROP DATABASE " + copy + " WITH (FORCE)");
  }

  void expect_nothing_left() {
    outside_.reset();
    main_.query("DROP ROLE user_" + name_);
    const postgres::Rows left = main_.query(
        "SELECT FROM pg_prepared_xacts WHERE gid = $1 "
        "UNION ALL SELECT FROM pg_replication_slots WHERE slot_name = $1",
        {name_});
    if (!left.empty()) throw Error("{} has left a slot or a prepared transaction", name_);
  }

  const sandbox::Sandbox& sandbox_;
  std::mt19937 random_;
  std::string api_;
  std::string name_;
  postgres::Connection main_;
  std::optional<postgres::Connection> inside_;
  std::optional<postgres::Connection> outside_;
};

struct AbuseRun {
  std::string method = "recycle";
  size_t cycles = 0;
  postgres::Settings settings;
  std::string more_fixture;
  bool gateway = false;
};

void check_abuse(const AbuseRun& run) {
  const size_t cycles =
      std::stoul(inherited_variable("MAYFLY_CYCLES").value_or(std::to_string(run.cycles)));
  sandbox::SandboxOptions options = seeded_with(abused_fixture + run.more_fixture);
  options.run.gateway = run.gateway;
  options.spec.settings = run.settings;
  options.spec.settings["max_prepared_transactions"] = "100";
  options.spec.settings["wal_level"] = "logical";
  // A long run may be suspended for a while.
  options.spec.settings["authentication_timeout"] = "10min";
  // Only a start from the cache defers files.
  sandbox::Sandbox{options}.stop();
  sandbox::Sandbox sandbox(options);
  CHECK(pool::isolation_name(sandbox.isolation().method) == run.method);
  const std::string expected = portrait(sandbox, "test");
  CHECK_CONTAINS(expected, "ALTER ROLE reader IN DATABASE test SET work_mem");
  postgres::Connection main(sandbox.endpoint());
  main.query("DELETE FROM child; DROP TABLE scratch; ALTER DATABASE test RESET ALL; CHECKPOINT");

  const auto seed = std::stoul(inherited_variable("MAYFLY_SEED").value_or("1"));
  try {
    // The kinds of shared abuse come in turn, so the first rounds have the roles as seeded.
    const size_t round_size = std::min<size_t>(cycles / (shared_abuse.size() + 1) + 1, 200);
    for (size_t round = 0; round * round_size < cycles; ++round) {
      parallel_for(round_size, 4, [&](size_t cycle) {
        std::seed_seq seeds{seed, round, cycle};
        Abuser abuser(sandbox, std::mt19937(seeds));
        if (run.gateway) return abuser.run_through_resets(expected, 5);
        abuser.run(expected);
      });
      const size_t kind = round * round_size * (shared_abuse.size() + 1) / cycles;
      const char* statement = shared_abuse.at(std::min(kind, shared_abuse.size() - 1));
      main.query(fmt::format(fmt::runtime(statement), fmt::format("former_{}", round)));
    }
  } catch (const std::exception& error) {
    FAIL(std::string(error.what()), "\n", sandbox.server().log_excerpt());
  }

  CHECK(eventually([&] {
    const postgres::Rows left = main.query(R"(
      SELECT FROM pg_database
      WHERE datname LIKE 'renamed%' OR (datname LIKE 'test\_%' AND (datallowconn OR datdba <> 10)))");
    return left.empty();
  }));
  CHECK(sandbox.stop().value_or("") == "");
}

TEST_CASE("a recycled database equals the fixtures, whatever its last holder did") {
  check_abuse({.cycles = 80});
}

TEST_CASE("so does one of so many files that its changes are logged") {
  // pg_dump passes over an extension's tables, which keeps this quick.
  check_abuse({.cycles = 30, .more_fixture = R"(
    SELECT format('CREATE TABLE pad%s (); ALTER EXTENSION amcheck ADD TABLE pad%1$s', n)
    FROM generate_series(1, 1800) n \gexec)"});
}

TEST_CASE("so does a cloned one") {
  check_abuse({.method = "clone", .cycles = 30, .settings = {{"autovacuum", "on"}}});
}

TEST_CASE("so does one that is reset through the gateway, under open sessions") {
  check_abuse({.cycles = 12, .gateway = true});
}

}  // namespace
}  // namespace mayfly::testing
