#include "support/project.hpp"

namespace mayfly::testing {
namespace {

struct Profiled : Project {
  /// Profiles a shell script, which must succeed. Returns the report; the JSON is in out.json.
  std::string profile(const std::string& script, const std::string& options = "") const {
    write("suite", "set -e\nsql() { psql -XAtq -v ON_ERROR_STOP=1 \"$@\"; }\n" + script);
    const Outcome outcome = shell("mayfly profile --json out.json " + options + " -- sh suite");
    REQUIRE_MESSAGE(outcome.status == 0, outcome.errors);
    return outcome.errors;
  }

  [[nodiscard]] std::string at(const std::string& pointer) const {
    return json("out.json", pointer);
  }
  [[nodiscard]] double number(const std::string& pointer) const { return std::stod(at(pointer)); }
  [[nodiscard]] double count(const std::string& kind) const {
    return number("/database/kinds/" + kind + "/count");
  }
  [[nodiscard]] double seconds(const std::string& kind) const {
    return number("/database/kinds/" + kind + "/seconds");
  }
};

TEST_CASE_FIXTURE(Profiled, "statements are counted by kind, in every database") {
  write("seed.sql", "create table t (n int)");
  const std::string report = profile(R"(
    sql <<'END'
      /* create */ insert into t values (1);
      begin; TRUNCATE t; commit;
      create table u (n int); alter table u add m int;
      create database other;
      \c other
      select 'drop table';
      \c test
      drop database other;
      select count(*) from pg_extension where extname <> 'plpgsql';
END
    sql -c 'truncate t; truncate u; select 1' -c 'select nothing' > /dev/null || true)",
                                     "--fixture seed.sql");
  CHECK(count("query") == 5);
  CHECK(count("commit") == 2);
  CHECK(count("truncate") == 3);
  CHECK(count("ddl") == 2);
  CHECK(count("create_database") == 2);
  CHECK(count("connect") == 4);
  CHECK(at("/database/connections") == "4");
  double sum = 0;
  for (const char* kind : {"query", "commit", "truncate", "ddl", "create_database", "connect"}) {
    CHECK(seconds(kind) > 0);
    sum += seconds(kind);
  }
  CHECK(number("/database/seconds") == doctest::Approx(sum));
  CHECK(at("/variant") == "disk");
  CHECK(number("/storage/seconds") > 0);
  CHECK(number("/storage/sync_seconds") == 0);
  CHECK(number("/ram_saves_at_most") > 0);
  CHECK(number("/ram_saves_at_most") < number("/seconds/run"));
  CHECK(at("/durability_saves_at_most") == "null");
  CHECK_CONTAINS(report, "Creating and dropping databases");
}

TEST_CASE_FIXTURE(Profiled, "statements rank by total time, whatever the protocol and constants") {
  write("nap.sql", "\\set n random(1, 1000)\nselect pg_sleep(0.02), :n;\n");
  profile(R"sh(
    for mode in simple extended prepared; do pgbench -n -c 2 -t 10 -M $mode -f nap.sql; done
    sql -c "select 'once', pg_sleep(0.05)")sh");
  CHECK(at("/database/top_statements/0/text") == "select pg_sleep(?), ?");
  CHECK(at("/database/top_statements/0/calls") == "60");
  // The server cannot sleep for less than it is asked to.
  CHECK(number("/database/top_statements/0/seconds") >= 1.2);
  CHECK(number("/database/busy_seconds") >= 0.6);
  CHECK(number("/database/busy_seconds") < number("/database/seconds"));
  CHECK(count("query") >= 61);
}

TEST_CASE_FIXTURE(Profiled, "TRUNCATE and DDL are found inside functions, and large results pass") {
  write("seed.sql", R"(create table t (n int);
    create function truncate_all() returns void language sql as 'truncate t')");
  profile(R"sh(
    sql -c 'insert into t values (1)' -c 'select truncate_all()' -c 'create table u as select 1'
    sql -c "select repeat('C', 30000000)" -c 'select 1' | wc -c > size
    seq 50000 | sql -c 'copy t from stdin')sh",
          "--fixture seed.sql");
  CHECK(count("truncate") == 1);
  CHECK(count("ddl") == 1);
  CHECK(count("query") == 4);
  CHECK(read_file(path() / "size") == "30000003\n");
}

TEST_CASE_FIXTURE(Profiled, "with --durable the syncs are seen, and bound what durability costs") {
  CHECK_CONTAINS(profile("sql -c 'create table t ()' -c checkpoint", "--durable"), "durability");
  CHECK(number("/storage/sync_seconds") > 0);
  CHECK(number("/storage/sync_seconds") <= number("/storage/seconds"));
  CHECK(number("/durability_saves_at_most") > 0);
  CHECK(number("/durability_saves_at_most") <= number("/ram_saves_at_most"));
}

TEST_CASE_FIXTURE(Profiled, "the pool's work is not the tests'") {
  profile(R"(python3 - <<'END'
import os, urllib.request
urllib.request.urlopen(os.environ["MAYFLY_API"] + "/databases", b"").read()
END)",
          "--isolation clone");
  CHECK(at("/database/connections") == "0");
  CHECK(number("/database/seconds") == 0);
  CHECK(at("/database/top_statements") == "[]");
  CHECK(number("/database/mayfly_seconds") > 0);
  CHECK(number("/storage/seconds") > 0);
}

TEST_CASE_FIXTURE(Profiled, "a failing suite keeps its output and status, and gets every report") {
  const Outcome outcome = shell(
      "mayfly profile --storage tmpfs --json out.json --html out.html --markdown out.md -- "
      "sh -c 'psql -XAtc \"select 41 + 1\"; exit 3'");
  CHECK(outcome.status == 3);
  CHECK(outcome.output == "42\n");
  CHECK_CONTAINS(outcome.errors, "failed with status 3");
  CHECK(at("/ram_saves_at_most") == "null");
  CHECK(count("query") == 1);

  const Outcome again = shell("mayfly report out.json --html again.html --markdown again.md");
  CHECK_CONTAINS(outcome.errors, again.output);
  CHECK_CONTAINS(again.output, "select ? + ?");
  CHECK(shell("cmp out.html again.html && cmp out.md again.md").status == 0);
  CHECK_CONTAINS(shell("cp out.json b.json && mayfly report out.json b.json").output,
                 "2 results side by side");
  const std::string stored = source_folder() / "tests/cli/results/tpcb.json";
  CHECK_CONTAINS(mayfly({"report", "out.json", stored}).errors, "report each kind by itself");
  CHECK(mayfly({"profile"}).status == own_failure_status);
}

TEST_CASE_FIXTURE(Profiled, "the statements of an encrypted session are unknown, not zero") {
  const Outcome made = shell(
      "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost "
      "-keyout key.pem -out certificate.pem");
  REQUIRE_MESSAGE(made.status == 0, made.errors);
  // The server wants a key that is its own, so it writes the key itself.
  const std::string key = replace_all(trim(read_file(path() / "key.pem")), "\n", "'), ('");
  const std::string certificate =
      replace_all(trim(read_file(path() / "certificate.pem")), "\n", "'), ('");
  const std::string report = profile(fmt::format(R"sh(
    export PGAPPNAME=mayfly
    sql -c "copy (values ('{}')) to program 'cat > server.key'" \
        -c "copy (values ('{}')) to program 'cat > server.crt'" \
        -c 'alter system set ssl = on' -c 'select pg_reload_conf()'
    until test "$(PGSSLMODE=disable sql -c 'show ssl')" = on; do sleep 0.01; done
    PGAPPNAME=tests PGSSLMODE=require sql -c 'select pg_sleep(0.1)')sh",
                                                 key, certificate));
  CHECK_CONTAINS(report, "under encryption");
  CHECK(at("/database/kinds") == "null");
  CHECK(at("/database/connections") == "1");
  CHECK(number("/database/seconds") >= 0.1);
}

}  // namespace
}  // namespace mayfly::testing
