// What a fresh database shares with the rest of the server: roles, the commit log, standbys.

#include "integrations/cpp/mayfly/database.hpp"
#include "support/project.hpp"
#include "support/sandboxes.hpp"

namespace mayfly::testing {
namespace {

postgres::Connection connect_to(const sandbox::Sandbox& sandbox, const Database& database) {
  return postgres::Connection(sandbox.endpoint().with_database(database.name()));
}

TEST_CASE("a fresh database has its grants after a role was renamed, dropped or made again") {
  const std::string up = R"(
    CREATE ROLE "re""a=d/er"; GRANT pg_monitor TO "re""a=d/er";
    CREATE TABLE t AS SELECT 1; GRANT SELECT ON t TO "re""a=d/er";
    GRANT CREATE ON DATABASE test TO "re""a=d/er";)";
  const std::string undo = R"(DROP TABLE t; DROP OWNED BY "re""a=d/er"; DROP ROLE "re""a=d/er";)";
  const std::string usual = R"("re""a=d/er")";
  const std::vector<std::pair<std::string, std::string>> changes{
      {undo, usual}, {undo + up, usual}, {"ALTER ROLE " + usual + " RENAME TO analyst", "analyst"}};
  for (const auto& [change, role] : changes) {
    CAPTURE(change);
    const sandbox::Sandbox sandbox(seeded_with(up));
    postgres::Connection(sandbox.endpoint()).query(change);
    for (int round = 0; round < 3; ++round) {
      const Database database(api_of(sandbox));
      CHECK(connect_to(sandbox, database).query("SET ROLE " + role + R"(;
              CREATE SCHEMA mine; SELECT *, pg_has_role('pg_monitor', 'member') FROM t)") ==
            postgres::Rows{{"1", "t"}});
    }
  }
}

TEST_CASE("fixtures and saved states stay readable after the server has cut its commit log") {
  const sandbox::Sandbox sandbox(seeded_with("CREATE TABLE t AS SELECT 1 AS n"));
  const std::string api = api_of(sandbox);
  const fs::path first_file = sandbox.cluster().data() / "pg_xact/0000";
  postgres::Connection(sandbox.endpoint()).query("INSERT INTO t VALUES (10)");
  mayfly::save("test", "eleven", api);
  postgres::Connection main(sandbox.endpoint());
  // One file holds 2^20 transactions, and subtransactions use their ids up most quickly.
  main.query(R"(
    DO $$ BEGIN FOR i IN 1..1100 LOOP
      FOR j IN 1..1000 LOOP
        BEGIN PERFORM pg_logical_emit_message(true, '', ''); EXCEPTION WHEN others THEN END;
      END LOOP;
      COMMIT;
    END LOOP; END $$)");
  main.query("UPDATE pg_database SET datallowconn = true");
  for (const auto& row : main.query("SELECT datname FROM pg_database"))
    postgres::Connection(sandbox.endpoint().with_database(row[0])).query("VACUUM FREEZE");
  REQUIRE(!fs::exists(first_file));

  const Database seeded(api);
  const Database saved(api, {.state = "eleven"});
  CHECK(connect_to(sandbox, seeded).query_value("SELECT sum(n) FROM t") == "1");
  CHECK(connect_to(sandbox, saved).query_value("SELECT sum(n) FROM t") == "11");
}

TEST_CASE_FIXTURE(Project,
                  "a standby follows clones, and is refused where databases are recycled") {
  write("seed.sql", "CREATE TABLE t AS SELECT 1");
  write("tests.sh", R"(
    mayfly exec --fresh -- true
    pg_basebackup --checkpoint=fast --no-sync --pgdata=backup --format=tar --wal-method=none)");
  const Outcome late = mayfly({"run", "--fixture=seed.sql", "sh", "-e", "tests.sh"});
  CHECK(late.status != 0);
  CHECK_CONTAINS(late.errors, "--isolation clone");
  remove_tree(path() / "backup");
  const Outcome cloned =
      mayfly({"run", "--isolation=clone", "--fixture=seed.sql", "sh", "-e", "tests.sh"});
  CHECK_MESSAGE(cloned.status == 0, cloned.errors);

  // pg_receivewal streams as a standby does.
  write("streaming.sh", R"sh(
    mkdir -p "log$1"; pg_receivewal --no-sync --no-loop --directory="log$1" & receiver=$!
    until [ "$(psql -XAtc "SELECT state FROM pg_stat_replication")" = streaming ]; do sleep 0.02; done
    mayfly exec --fresh -- psql -XAtc 'TABLE t'
    kill $receiver)sh");
  const Outcome early = mayfly({"run", "--fixture=seed.sql", "sh", "streaming.sh", "1"});
  CHECK(early.output.empty());
  CHECK_CONTAINS(early.errors, "--isolation clone");
  CHECK(mayfly({"run", "--isolation=clone", "--fixture=seed.sql", "sh", "streaming.sh", "2"})
            .output == "1\n");
}

TEST_CASE("a lock that a test holds for a moment on the shared catalogs only delays a hand-out") {
  const sandbox::Sandbox sandbox(seeded_with("CREATE TABLE t AS SELECT 1"));
  postgres::Connection main(sandbox.endpoint());
  for (int round = 0; round < 2; ++round) {
    main.query("BEGIN; LOCK pg_database IN SHARE MODE");
    main.send("SELECT pg_sleep(0.4); COMMIT");
    const Database database(api_of(sandbox));
    CHECK(connect_to(sandbox, database).query_value("TABLE t") == "1");
    main.collect();
  }
}

TEST_CASE("a ready copy that a test has tampered with is not handed out") {
  const sandbox::Sandbox sandbox(seeded_with("CREATE TABLE t AS SELECT 1"));
  const Database first(api_of(sandbox));
  postgres::Connection main(sandbox.endpoint());
  const std::string ready =
      "SELECT datname FROM pg_database WHERE datname ~ '^test_' AND NOT datallowconn";
  for (const char* change : {"DROP DATABASE {}", "ALTER DATABASE {} SET work_mem = '9MB'",
                             "COMMENT ON DATABASE {} IS 'mine'"}) {
    CAPTURE(change);
    REQUIRE(eventually([&] { return main.query(ready).size() >= 2; }));
    for (const auto& row : main.query(ready)) {
      try {
        main.query(fmt::format(fmt::runtime(change), row[0]));
      } catch (const postgres::SqlError&) {  // NOLINT(bugprone-empty-catch): the pool dropped it.
      }
    }
    const Database database(api_of(sandbox));
    CHECK(connect_to(sandbox, database).query(R"(
            SELECT t.*, current_setting('work_mem'), shobj_description(oid, 'pg_database')
            FROM t, pg_database WHERE datname = current_database())") ==
          postgres::Rows{{"1", "4MB", ""}});
  }
}

}  // namespace
}  // namespace mayfly::testing
