#include "support/project.hpp"

namespace mayfly::testing {
namespace {

/// `mayfly run` stands in for the existing server.
struct Existing : Project {
  /// The script has `sql`, `bench`, `await` (a query to turn true) and `leftovers`.
  [[nodiscard]] Outcome on_server(const std::string& script,
                                  std::vector<std::string> options = {}) const {
    write("script", R"sh(
      sql() { psql -XAtq -v ON_ERROR_STOP=1 -c "$1"; }
      bench() { mayfly bench --url "$DATABASE_URL" --rounds 1 "$@"; }
      await() { for _ in $(seq 3000); do test "$(sql "$1")" = t && return; sleep 0.01; done; exit 9; }
      leftovers() { sql "select count(*) from pg_namespace where nspname ~ '^mayfly'"; }
      )sh" + script);
    options.insert(options.begin(), {"run", "--password=hunter2@/"});
    options.insert(options.end(), {"--", "bash", "script"});
    return mayfly(options);
  }
};

TEST_CASE_FIXTURE(Existing,
                  "--url leaves the user's tables alone, and its password out of reports") {
  const Outcome outcome = on_server(R"sh(
    sql "create table pgbench_accounts as select 1 as aid, 42 as abalance"
    sql "create table pgbench_history as select 7 as delta"
    bench --clients 2 --transactions 10 --json out.json --html out.html --markdown out.md > out.txt
    sql "select * from pgbench_accounts, pgbench_history"; leftovers; grep -l hunter2 out.*)sh",
                                    {"--user=app", "--no-superuser"});
  CHECK_MESSAGE(outcome.output == "1|42|7\n0\n", outcome.errors);
  CHECK(!outcome.errors.contains("hunter2"));
  CHECK(json("out.json", "/variants/0/trials/0/transactions") == "20");
  CHECK(json("out.json", "/server").starts_with("127.0.0.1:"));
}

TEST_CASE_FIXTURE(Existing, "the tables equal those of pgbench -i") {
  write("seed.sql", R"(
    create table seen (digest text);
    create function digest() returns text language plpgsql as $$ begin return md5(concat(
      (select string_agg(t::text, '' order by aid) from pgbench_accounts t),
      (select string_agg(t::text, '' order by tid) from pgbench_tellers t),
      (select string_agg(t::text, '' order by bid) from pgbench_branches t),
      (select string_agg(concat(relname, reloptions, reltuples, attname, atttypid, atttypmod,
                                attnotnull), '' order by relname, attnum)
         from pg_class c join pg_attribute on attrelid = c.oid
         where relname ~ '^pgbench' and pg_table_is_visible(c.oid)))); end $$)");
  write("look.sql", "insert into public.seen select public.digest() from pgbench_branches limit 1");
  const Outcome outcome = on_server(R"sh(
    bench --script look.sql --scale 2 --clients 1 --transactions 1 >&2 && pgbench -iq -s 2
    sql "select distinct digest = digest() from seen")sh",
                                    {"--fixture=seed.sql"});
  CHECK_MESSAGE(outcome.output == "t\n", outcome.errors);
}

TEST_CASE_FIXTURE(Existing, "balances that do not add up fail the experiment") {
  write("seed.sql", R"(
    create function spoil() returns event_trigger language plpgsql as
      $$ begin update pgbench_branches set bbalance = 7; end $$;
    create event trigger spoil on ddl_command_end when tag in ('ALTER TABLE') execute function spoil())");
  const Outcome outcome =
      on_server("bench --transactions 1; echo $?; leftovers", {"--fixture=seed.sql"});
  CHECK(outcome.output == "125\n0\n");
  CHECK_CONTAINS(outcome.errors, "the balances do not add up");
}

TEST_CASE_FIXTURE(Existing, "a swept value reaches the session as it was typed") {
  write("look.sql", "insert into public.seen select current_setting('DateStyle')");
  const Outcome outcome = on_server(R"sh(
    sql "create table seen (style text)"
    bench --script look.sql --clients 1 --transactions 1 --sweep 'DateStyle=SQL DMY,German' >&2 ||
      bench --script look.sql --clients 1 --transactions 1 --sweep 'DateStyle= SQL ,German' >&2
    sql "select distinct style from seen order by 1"
    bench --workload serial-insert --sweep sequence_range=1,1000; echo $?)sh");
  CHECK(outcome.output == "German, DMY\nSQL, MDY\n125\n");
  CHECK_CONTAINS(outcome.errors, "\"SQL DMY\"");
  CHECK_CONTAINS(outcome.errors, "unrecognized configuration parameter \"sequence_range\"");
}

TEST_CASE_FIXTURE(Existing, "the schema goes after any signal, and no process shows the password") {
  write("slow.sql", "begin; create table t (); select pg_sleep(600); end;");
  const Outcome outcome = on_server(R"sh(
    set -m
    for signal in INT TERM KILL; do
      mayfly bench --url "$DATABASE_URL" --script slow.sql --clients 1 &
      await "select count(*) = 1 from pg_stat_activity where query ~ '^select pg_sleep'"
      children=$(pgrep -d, -P $!)
      ps -ww -o args= -p "$!,$children" --ppid "$children" >> arguments
      kill -$signal $!; wait $!; echo $?
      await "select count(*) = 0 from pg_namespace where nspname ~ '^mayfly'"
    done)sh");
  CHECK_MESSAGE(outcome.output == "130\n143\n137\n", outcome.errors);
  CHECK(outcome.status == 0);
  CHECK_CONTAINS(read_file(path() / "arguments"), "pgbench");
  CHECK(!read_file(path() / "arguments").contains("hunter2"));
}

TEST_CASE_FIXTURE(Existing, "top statements need the extension, and count only the run") {
  const Outcome outcome = on_server(R"sh(
    top() { bench --workload serial-insert --rows 9 --sequence-cache 1 --top-statements 9 "$@"; }
    top; sql "create extension pg_stat_statements; select pg_sleep(0.05)" && top --json out.json
    )sh",
                                    {"-c", "shared_preload_libraries=pg_stat_statements"});
  CHECK_CONTAINS(outcome.errors, "--top-statements needs pg_stat_statements");
  CHECK(
      json("out.json", "/variants/0/top_statements/0/text").starts_with("INSERT INTO sensor_log"));
  CHECK_THROWS(static_cast<void>(json("out.json", "/variants/0/top_statements/1")));
}

TEST_CASE_FIXTURE(Existing,
                  "the password may come from PGPASSWORD, and a wrong URL never shows it") {
  const Outcome outcome = on_server(R"sh(
    try() { mayfly bench --workload nextval --transactions 1 --rounds 1 --url "$1" >&2; echo $?; }
    place=$PGHOST:$PGPORT/test
    try "postgresql://postgres@$place"
    try "postgresql://postgres:hunter2@$place"
    try "postgresql://postgres:x@hunter2@$place"
    try "postgresql://$PGHOST:$PGPORT/hunter2@$place"
    try "postgresql://postgres:hunter2%@$place")sh");
  CHECK(outcome.output == "0\n125\n125\n125\n125\n");
  CHECK_CONTAINS(outcome.errors, "password authentication failed");
  CHECK_CONTAINS(outcome.errors, "write them as %40 and %2F");
  CHECK(!outcome.errors.contains("hunter2"));
}

}  // namespace
}  // namespace mayfly::testing
