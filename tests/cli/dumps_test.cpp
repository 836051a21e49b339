#include "postgres/installation.hpp"
#include "support/project.hpp"

namespace mayfly::testing {
namespace {

struct Dumps : Project {
  /// Runs `script` against a server that `sql` has seeded.
  void dump(const std::string& sql, const std::string& script,
            std::vector<std::string> options = {}) const {
    options.insert(options.begin(), {"run", "--fixture", write("seed.sql", sql)});
    options.insert(options.end(), {"--", "sh", "-ec", script});
    const Outcome dumped = mayfly(options);
    REQUIRE_MESSAGE(dumped.status == 0, dumped.errors);
  }

  static constexpr const char* hosted = R"(
    create role "Owner 1"; create role anon; create role reader; create role later;
    create table t as select 42 as n; alter table t owner to "Owner 1";
    grant select on t to anon; create policy p on t to reader using (true);
    alter default privileges for role anon grant select on tables to later;)";
};

TEST_CASE_FIXTURE(Dumps, "pg_dump's formats load") {
  dump("create table t as select 42 as n; alter table t add primary key (n)", R"(
      pg_dump -Fc -f custom.dump; pg_dump -Ft -f a.tar; pg_dump -Fd -f folder; gzip -k custom.dump
      pg_dump -n public -f public.sql; pg_dump -Fc -n public -f public.dump; pg_dump -c -f drop.sql
      pg_dump -C -f create.sql; pg_dump -Cc -f clean.sql; head -c 200 custom.dump > cut.dump)",
       {"--database", "my shop"});
  for (const char* file : {"custom.dump", "custom.dump.gz", "a.tar", "folder", "public.sql",
                           "public.dump", "drop.sql", "create.sql", "clean.sql"}) {
    CAPTURE(file);
    CHECK(query("table t", {"--fixture", file, "--database", "my shop"}) == "42");
  }
  CHECK_CONTAINS(refusal({"--fixture", "cut.dump"}), "cut.dump: the archive is cut short");
  CHECK_CONTAINS(refusal({"--fixture", "create.sql"}), "pass --database 'my shop'");
  CHECK_CONTAINS(
      refusal({"--fixture", "seed.sql", "--fixture", "create.sql", "--database", "my shop"}),
      "which earlier steps have filled");
}

TEST_CASE_FIXTURE(Dumps, "pg_dumpall's forms load, with steps after them") {
  dump(hosted + std::string("grant anon to reader; create database other"), R"(
      pg_dumpall -U postgres -f all.sql; pg_dumpall -U postgres -c -f clean.sql
      pg_dumpall -U postgres -c --if-exists -f exists.sql; pg_dumpall -U postgres -g -f globals.sql; pg_dump -U postgres -Fc -f test.dump)",
       {"--user", "app", "--no-superuser"});
  for (const char* files : {"all.sql", "clean.sql", "exists.sql", "globals.sql, test.dump"}) {
    CAPTURE(files);
    write("mayfly.yaml", fmt::format("user: app\ndatabases: {{other: {{fixtures: []}}}}\n"
                                     "fixtures: [{}, command: psql -Xc 'insert into t values (1)']",
                                     files));
    CHECK(query("select sum(n), pg_has_role('reader', 'anon', 'usage') from t") == "43|t");
  }
}

TEST_CASE_FIXTURE(Dumps, "a hosted database's roles are made without login, and named") {
  dump(hosted, "pg_dump -Fc -f a.dump; pg_dump -f a.sql; grep -v '^--' a.sql > bare.sql");
  // A database name of its own, so that the shared cache has not seen this build.
  const std::string database = path().filename();
  for (const char* file : {"a.dump", "a.sql", "bare.sql"}) {
    CAPTURE(file);
    const Outcome outcome = mayfly(
        {"run", "--fixture", file, "--database", database, "psql", "-XAtc",
         ("select n, tableowner, has_table_privilege('anon', 't', 'select'), (select count(*) from "
          "pg_roles where rolcanlogin) from t, pg_tables where tablename = 't'")});
    CHECK(outcome.output == "42|Owner 1|t|1\n");
    CHECK_CONTAINS(outcome.errors, "made without login: Owner 1, anon, later, reader\n");
  }
}

TEST_CASE_FIXTURE(Dumps, "a dump's database gets its locale, and no tablespace") {
  write("a.sql", R"(-- PostgreSQL database cluster dump
CREATE TABLESPACE fast OWNER postgres LOCATION '/mnt/fast';
CREATE DATABASE test WITH TEMPLATE = template0 ENCODING = 'UTF8' LOCALE_PROVIDER = libc LOCALE = 'en_US.utf8' TABLESPACE = fast;
\connect test
SET default_tablespace = fast;
CREATE TABLE t AS SELECT 'a' < 'B';
)");
  CHECK(query("table t", {"--fixture", "a.sql"}) == "t");
}

TEST_CASE_FIXTURE(Dumps, "a newer PostgreSQL's dumps load") {
  // The suite's own version, unless another is named.
  const std::string newer = inherited_variable("MAYFLY_TEST_NEWER_PG")
                                .value_or(inherited_variable("MAYFLY_PG").value_or(""));
  const fs::path bin = postgres::find_installation(newer).bin;
  dump(hosted +
           std::string(
               R"(grant anon to reader; grant all on t to later; revoke truncate on t from later;
         create table p (n int not null) partition by list (n); create table p1 partition of p default;
         insert into p values (1); select lo_from_bytea(77777, 'abc'))"),
       "PATH=" + shell_quote(bin.string()) +
           ":$PATH; pg_dump -Fc -f a.dump; pg_dump -Fc -Z0 -f raw.dump; pg_dump -Ft -f a.tar; "
           "pg_dump -Fd -f "
           "folder; pg_dump -f a.sql; pg_dumpall -f all.sql",
       {"--pg", bin});
  for (const char* file : {"a.dump", "raw.dump", "a.tar", "folder", "a.sql", "all.sql"}) {
    CAPTURE(file);
    CHECK(query("select t.n + p.n, encode(lo_get(77777), 'escape'), has_table_privilege('later', "
                "'t', 'update') from t, p",
                {"--fixture", file}) == "43|abc|t");
  }
}

}  // namespace
}  // namespace mayfly::testing
