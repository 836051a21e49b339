#include "support/project.hpp"

namespace mayfly::testing {
namespace {

TEST_CASE_FIXTURE(Project, "the examples in fixtures/ load") {
  CHECK(query("select string_agg(name || ' ' || warmest, ', ' order by name) from river_report",
              {"--config", source_folder() / "fixtures/mayfly.yaml"}) ==
        "Danube 19.0, Glomma 14.5, Tisza 21.5");
}

TEST_CASE_FIXTURE(Project, "SQL as people save it gives the clean file's result") {
  const std::string clean = "-- é\ninsert into t values ('a\né');\ncopy t from stdin;\nb\n\\.\n";
  write("0.sql", "create table t (v text)");
  write("1.sql", trim(clean));
  write("2.sql", "\xEF\xBB\xBF" + replace_all(clean, "\n", "\r\n"));
  write("3.SQL", replace_all(clean, "\n", "\r"));
  write("4.sql", replace_all(clean, "\\.\n", ""));
  write("5.sql", replace_all(clean, "é", "\xE9"));
  REQUIRE(shell("gzip -c 2.sql > 6.sql.gz; head -c 30 6.sql.gz > cut.sql.gz").status == 0);
  write("mayfly.yaml",
        "fixtures: [0.sql, 1.sql, 2.sql, 3.SQL, 4.sql, {path: 5.sql, encoding: latin1}, sql: "
        "6.sql.gz]");
  CHECK(query("select v, count(*) from t group by v order by v") == "a\né|6\nb|6");
  CHECK_CONTAINS(refusal({"--fixture", "0.sql", "--fixture", "5.sql"}), "`encoding: windows-1252`");
  CHECK_CONTAINS(refusal({"--fixture", "cut.sql.gz"}), "cut.sql.gz: the gzip data is damaged");
}

TEST_CASE_FIXTURE(Project, "psql's commands work, with paths from mayfly.yaml's folder") {
  write("app/mayfly.yaml", "fixtures: [db/main.sql, db/crlf.sql]");
  write("app/db/main.sql",
        "\\set n 2\n\\ir parts/table.sql\n\\if true\ninsert into t values (:n);\n\\endif\n\\copy t "
        "from db/rows.txt\n\\q\nnonsense");
  write("app/db/crlf.sql",
        "\\ir parts/more.sql \\\\ \\ir 'parts/more.sql'\r\n\\i db/parts/more.sql\r\n");
  write("app/db/parts/table.sql", "create table t (n int)");
  write("app/db/parts/more.sql", "insert into t values (100)");
  write("app/db/rows.txt", "40\n");
  CHECK(query("select sum(n) from t", {"--config", "app/mayfly.yaml"}) == "342");
  write("app/db/parts/table.sql", "\n\nnonsense;");
  CHECK_CONTAINS(refusal({"--config", "app/mayfly.yaml"}), "parts/table.sql:3: ERROR");
}

TEST_CASE_FIXTURE(Project, "work is never lost silently") {
  const auto refused = [&](std::string_view sql) {
    return refusal({"--fixture", write("a.sql", sql).filename()});
  };
  CHECK_CONTAINS(refused("begin; create table t ();"), "a.sql: it leaves a transaction open");

  CHECK_CONTAINS(refused({"select 1;\nselect '\0';\n", 22}), "a.sql:2: a NUL byte");
  CHECK_CONTAINS(refused("create table t ();\n/* never closed\ncreate table u ();"), "a.sql:3");
  CHECK_CONTAINS(refused("\ncreate extension no_such;"), "mayfly install");
  CHECK_CONTAINS(refused("grant all on schema public to app"), "pass --user app");
  CHECK_CONTAINS(shell("mayfly run --fixture <(echo select) true").errors, "is a pipe");
  write("a.sql", "");
  CHECK_CONTAINS(
      mayfly({"run", "--fixture", "a.sql", "--database", path().filename(), "true"}).errors,
      "a.sql has no SQL in it");
  for (int run = 0; run < 2; ++run) {
    CHECK_CONTAINS(mayfly({"run", "--fixture", "a.sql", "true"}).errors,
                   "left the database test empty");
  }
}

TEST_CASE_FIXTURE(Project, "each script of a folder starts in a new connection") {
  write("mayfly.yaml", "fixtures: [{path: m, tool: psql}]");
  write("m/1.sql",
        "create schema s; create role r; create table log (n serial, v text); grant all on log to "
        "r;\n"
        "create function note(v text) returns void language sql as 'insert into public.log (v) "
        "values (v)'");
  write("m/2.sql",
        "create temp table log (v int); prepare p as select; set search_path = s; set role r");
  write("m/3.sql",
        "prepare p as select; insert into log (v) values (current_user || ' ' || current_schema) "
        "-- no end");
  write("m/4.sql", "set app.tenant = 1");
  write("m/5.sql", "select note(coalesce(current_setting('app.tenant', true), 'unset'))");
  write("m/6.sql", "do 'begin execute ''alter database test set work_mem = 777''; end'");
  write("m/7.sql", "select note(current_setting('work_mem'));\n\\set x 1\n");
  write("m/8.sql", "select note(:{?x}::text); alter database test set work_mem = 888");
  write("m/9.sql", "select note(current_setting('work_mem'))");
  CHECK(query("select string_agg(v, ', ' order by n) from log") ==
        "postgres public, unset, 777kB, false, 888kB");
}

TEST_CASE_FIXTURE(Project, "a missing collation or setting of pg_cron has its remedy") {
  write("a.sql", "create table t (v text collate \"sv_FI\")");
  CHECK_CONTAINS(refusal({"--fixture", "a.sql"}), "--locale sv_FI.UTF-8");
  write("mayfly.yaml", "fixtures: [command: [psql, -Xf, a.sql, -vON_ERROR_STOP=1]]");
  CHECK_CONTAINS(refusal(), "--locale sv_FI.UTF-8");
  // As pg_cron says it, which need not be installed.
  write("a.sql", "do $$ begin raise 'can only create extension in database postgres'; end $$");
  CHECK_CONTAINS(refusal(), "cron.database_name");
}

TEST_CASE_FIXTURE(Project, "a file that is skipped is named on every run") {
  use_own_cache();
  write("m/1_a.sql", "create table t ()");
  write("m/seed.sql", "insert into t default values");
  for (const char* cache : {"miss", "hit"}) {
    CHECK_CONTAINS(mayfly({"run", "--fixture", "m", "--json", "r.json", "true"}).errors,
                   "m/seed.sql");
    CHECK(json("r.json", "/cache") == cache);
  }
}

TEST_CASE_FIXTURE(Project, "a command gets the variables, and its failure is shown") {
  write("app/mayfly.yaml", R"(env: {DB: "{url}"}
fixtures:
  - command: psql "$DB" -c 'create table t (v text)'
  - command: [./seed, a b]
)");
  fs::permissions(write("app/seed", "echo chatter; psql -c \"insert into t values ('$1')\""),
                  fs::perms::owner_all);
  CHECK(query("table t", {"--config", "app/mayfly.yaml"}) == "a b");
  write("app/seed", "echo out; echo err >&2; exit 3");
  CHECK_CONTAINS(refusal({"--config", "app/mayfly.yaml"}),
                 "app/mayfly.yaml:4: `./seed 'a b'` exited with status 3\nout\nerr");
  write("mayfly.yaml", "fixtures: [command: [no-such-tool]]");
  CHECK_CONTAINS(refusal(), "mayfly.yaml:1: cannot find no-such-tool");
}

TEST_CASE_FIXTURE(Project, "Alembic runs as a command, and is cached by what it reads") {
  if (shell("/usr/bin/python3 -c 'import alembic, psycopg2'").status != 0) {
    say_skipped("python3-alembic and python3-psycopg2 are not installed");
    return;
  }
  use_own_cache();
  environment.erase("PYTHONDONTWRITEBYTECODE");
  write("alembic.ini", "[alembic]\nscript_location = db\n");
  write("db/env.py", R"(import os, alembic.context as context, sqlalchemy
with sqlalchemy.create_engine(os.environ["DATABASE_URL"]).begin() as connection:
    context.configure(connection=connection)
    context.run_migrations()
)");
  const std::string revision =
      "from alembic import op\nrevision = 'a'\ndown_revision = None\ndef upgrade(): "
      "op.execute('create view v as select 1')\n";
  write("db/versions/a.py", revision);
  write("mayfly.yaml",
        "json: r.json\nfixtures:\n- command: [/usr/bin/python3, -m, alembic, upgrade, head]");
  for (const char* cache : {"miss", "hit"}) {
    CHECK(query("select * from v, alembic_version") == "1|a");
    CHECK(json("r.json", "/cache") == cache);
  }
  write("db/versions/a.py", replace_all(revision, "select 1", "select 22"));
  CHECK(query("table v") == "22");
  write("db/versions/b.py",
        "from alembic import op\nrevision = 'b'\ndown_revision = 'a'\ndef upgrade(): pass\n");
  CHECK(query("table alembic_version") == "b");
  write("report.txt", "no module, though Python lists its folder");
  CHECK(query("table alembic_version", {"--cache-max-age", "0"}) == "b");
  CHECK(json("r.json", "/cache") == "hit");
}

TEST_CASE_FIXTURE(Project, "mayfly fixtures lists the steps and runs none") {
  write("m/2_b.up.sql", "\\i more.sql\n\\! touch ran\n");
  write("m/10_c.up.sql", "nonsense");
  write("m/10_c.down.sql", "");
  write("rows/t.csv", "");
  write("mayfly.yaml",
        "fixtures: [{path: m, tool: psql}, rows, sql: create role r password 'secret']");
  CHECK(mayfly({"fixtures"}).output == R"(   1  m/2_b.up.sql
        reads more.sql
        not cached: m/2_b.up.sql:2: it runs a shell command
   2  m/10_c.up.sql
   3  rows
        rows, in foreign-key order, from:
        rows/t.csv
   4  sql: create role r ...
skipped m/10_c.down.sql: a down migration
)");
  CHECK_FALSE(fs::exists(path() / "ran"));
}

}  // namespace
}  // namespace mayfly::testing
