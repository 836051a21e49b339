#include "support/cached.hpp"

namespace mayfly::testing {
namespace {

struct Timed : Cached {
  /// Whether the snapshot of the fixtures, given as YAML, is marked to expire.
  bool expires(const std::string& fixtures) {
    write("mayfly.yaml", "fixtures: " + fixtures);
    const Outcome outcome = mayfly({"run", "true"});
    REQUIRE_MESSAGE(outcome.status == 0, outcome.errors);
    REQUIRE_MESSAGE(!outcome.errors.contains("every time"), outcome.errors);
    const auto newest = snapshot::Cache({cache}).entries().front();
    return snapshot::Cache::manifest_of(newest).value().provenance.clock.has_value();
  }

  bool sql_expires(const std::string& sql) {
    write("a.sql", sql);
    return expires("[a.sql]");
  }

  bool command_expires(const std::string& sql) {
    write("seed.sh", "psql -X -vON_ERROR_STOP=1 <<END\n" + sql + "\nEND\n");
    return expires("[command: [sh, seed.sh]]");
  }
};

TEST_CASE_FIXTURE(Timed, "however SQL comes by the time, the snapshot expires") {
  write("rows.txt", "Tomorrow\n");
  for (const char* sql : {
           "create table t as select tstzrange '[now,infinity)'",
           "create view t as select '{today}'::date[]",
           "create table t as select ('yester' || 'day')::date",
           "\\set at 'clock_timestamp()'\ncreate table t as select :at",
           "create table t as select age(timestamp '2001-01-01')",
           ("create domain d timestamptz default current_timestamp; create table t (n int, at d); "
            "copy t (n) from stdin;\n1\n"),
           "do $$ begin execute 'create table t as select local' || 'time'; end $$",
           "create table t (at date);\n\\copy t from rows.txt",
           "create table t as select backend_start from pg_stat_activity",
           "create extension \"uuid-ossp\"; create table t as select uuid_generate_v1()",
       }) {
    CAPTURE(sql);
    CHECK(sql_expires(sql));
  }
}

TEST_CASE_FIXTURE(Timed, "naming the clock, or rows that do not run it, never expire") {
  CHECK_FALSE(sql_expires(R"(
    create extension "uuid-ossp"; create extension pg_stat_statements;
    create table t (id uuid default gen_random_uuid(), word text, at timestamptz default now(),
                    day date default current_date, other uuid default uuid_generate_v1());
    create function f() returns trigger language plpgsql as 'begin new.at = now(); return new; end';
    create trigger f before update on t for each row execute function f();
    create view v as select now(); create index on t (at);
    insert into t (word, at, day, other) values ('today', '2001-01-01', null, null))"));
}

TEST_CASE_FIXTURE(Timed, "a command expires unless all that it leaves is a schema and a journal") {
  const std::string journal =
      "create table schema_migrations as select now(); create table t (at date default now());";
  CHECK_FALSE(command_expires(journal));
  CHECK(command_expires(journal + "insert into t values ('2001-01-01')"));
  CHECK(command_expires(journal + "create view v as select date 'today'"));
  CHECK(command_expires(fmt::format("create view v as select {}", std::time(nullptr))));
  CHECK(command_expires("create view v as select '$(date +%N)'"));
}

}  // namespace
}  // namespace mayfly::testing
