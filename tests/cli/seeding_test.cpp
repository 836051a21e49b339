#include "support/project.hpp"

namespace mayfly::testing {
namespace {

TEST_CASE_FIXTURE(Project, "a commit can be decoded as soon as it returns") {
  const Outcome outcome = mayfly(
      {"run", "-c", "wal_level=logical", "--", "psql", "-XAtq", "-c", "CREATE TABLE t (i int)",
       "-c", "DO $$ BEGIN PERFORM pg_create_logical_replication_slot('s', 'test_decoding'); END $$",
       "-c", "INSERT INTO t VALUES (1)", "-c",
       "SELECT count(*) FROM pg_logical_slot_get_changes('s', NULL, NULL) WHERE data ^@ 'table'"});
  CHECK_MESSAGE(outcome.output == "1\n", outcome.errors);
}

TEST_CASE_FIXTURE(Project, "a locale works although the host has not generated it") {
  if (!fs::exists("/usr/share/i18n/locales/sv_FI")) return say_skipped("no locale definitions");
  const std::string letters =
      "SELECT string_agg(c, '' ORDER BY c {}) FROM unnest('{{ä,Z,a,B}}'::text[]) AS c";
  for (const char* collation : {"", R"(COLLATE "sv_FI")"}) {
    CHECK(query(fmt::format(fmt::runtime(letters), collation), {"--locale=sv_FI.UTF-8"}) == "aBZä");
  }
  CHECK_CONTAINS(refusal({"--locale=xx_YY.UTF-8"}), "Check the name");
  CHECK_CONTAINS(refusal({"--locale=../x"}), "such as en_US.UTF-8");
}

TEST_CASE_FIXTURE(Project, "a table that cannot be analysed does not keep the others from it") {
  write("f.sql", R"(
    CREATE FUNCTION f(i int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN i; END';
    CREATE TABLE a AS SELECT generate_series(1, 9000) i;
    CREATE INDEX ON a (f(i));
    CREATE OR REPLACE FUNCTION f(i int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN 1 / 0; END';
    CREATE TABLE b AS TABLE a;)");
  CHECK(query("SELECT tablename FROM pg_stats WHERE schemaname = 'public'", {"--fixture=f.sql"}) ==
        "b");
}

TEST_CASE_FIXTURE(Project, "row security applies to the role of --connect-as") {
  write("f.sql", R"(
    CREATE ROLE app;
    CREATE ROLE admin BYPASSRLS;
    CREATE TABLE notes AS SELECT unnest('{app,other}'::text[]) AS author;
    ALTER TABLE notes ENABLE ROW LEVEL SECURITY;
    CREATE POLICY own ON notes USING (author = current_user);
    GRANT SELECT ON notes TO app;)");
  CHECK(query("SELECT count(*) FROM notes", {"--fixture=f.sql"}) == "2");
  CHECK(query("TABLE notes", {"--fixture=f.sql", "--connect-as=app"}) == "app");
  CHECK(mayfly({"run", "--fixture=f.sql", "--connect-as=app", "--", "mayfly", "exec", "--fresh",
                "--", "psql", "-XAtc", "TABLE notes"})
            .output == "app\n");
  CHECK_CONTAINS(refusal({"--fixture=f.sql", "--connect-as=admin"}), "BYPASSRLS");
  CHECK_CONTAINS(refusal({"--fixture=f.sql", "--connect-as=nobody"}), "there is no role nobody");
}

TEST_CASE_FIXTURE(Project, "each of several databases gets its own fixtures") {
  write("mayfly.yaml", R"(
fixtures:
  - sql: CREATE TABLE t AS SELECT 'main'
databases:
  events:
    fixtures:
      - sql: CREATE TABLE t AS SELECT 'events'
      - command: psql -Xqc "INSERT INTO t SELECT 'more'"
  blank:
)");
  write("ask.sh",
        "for d in test events; do psql -XAt $d -c 'TABLE t'; done; psql -XAt blank -c 'SELECT 1'");
  CHECK(mayfly({"run", "--", "sh", "ask.sh"}).output == "main\nevents\nmore\n1\n");
}

TEST_CASE_FIXTURE(Project,
                  "a role whose password is stored as MD5 may log in from another machine") {
  CHECK(query("SELECT DISTINCT auth_method FROM pg_hba_file_rules WHERE address = 'all' AND "
              "user_name = '{all}'",
              {"--listen=0.0.0.0"}) == "md5");
}

}  // namespace
}  // namespace mayfly::testing
