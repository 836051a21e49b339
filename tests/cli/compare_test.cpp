#include "support/project.hpp"

namespace mayfly::testing {
namespace {

TEST_CASE_FIXTURE(Project, "each trial of compare has a new, seeded server of its variant") {
  write("seed.sql", "create table t (n int)");
  write("suite", R"(echo chatter; cat
    psql -XAtq -c 'insert into t values (1)' \
      -c "select count(*), current_setting('work_mem') from t" >> seen)");
  const Outcome outcome = shell(
      "echo input | mayfly compare --fixture seed.sql --password hunter2 --sweep work_mem=1MB,2MB "
      "--rounds 2 --json - -- sh suite");
  REQUIRE_MESSAGE(outcome.status == 0, outcome.errors);
  CHECK(read_file(path() / "seen") == "1|1MB\n1|2MB\n1|1MB\n1|2MB\n1|2MB\n1|1MB\n");
  CHECK(json_value(outcome.output, "/variants/1/use") ==
        "mayfly run --fixture seed.sql --password PASSWORD -c work_mem=2MB -- sh suite");
  CHECK(json_value(outcome.output, "/complete") == "true");
  for (const char* hidden : {"chatter", "hunter2"})
    CHECK(!(outcome.output + outcome.errors).contains(hidden));
}

TEST_CASE_FIXTURE(Project, "the peak room counts what the command has removed again") {
  const Outcome outcome = mayfly({"compare", "--variants=tmpfs", "--rounds=1", "--json=out.json",
                                  "--", "sh", "-c", R"(test -e once && exit; touch once
    psql -c 'create unlogged table t as select generate_series(1, 600000)' \
         -c 'select pg_sleep(1)' -c 'drop table t')"});
  REQUIRE_MESSAGE(outcome.status == 0, outcome.errors);
  const double empty = std::stod(query("select sum(pg_database_size(oid)) from pg_database"));
  CHECK(std::stod(json("out.json", "/variants/0/peak_bytes")) > empty + 15e6);
}

TEST_CASE_FIXTURE(Project, "no trial pays for a snapshot that has to be built again") {
  use_own_cache();
  const Outcome outcome =
      shell("mayfly compare --variants tmpfs --rounds 1 --json - mayfly cache clear");
  CHECK(json_value(outcome.output, "/variants/0/trials/0/cache") == "hit");
}

TEST_CASE_FIXTURE(Project, "each trial has its storage time, and the suite its account") {
  const Outcome outcome =
      shell(R"sh(mayfly compare --variants disk-durable,tmpfs --max-time 0.001s \
    --json out.json -- sh -c 'echo >> starts; psql -Xc "create table t ()"')sh");
  REQUIRE_MESSAGE(outcome.status == 0, outcome.errors);
  CHECK_CONTAINS(outcome.output, "--max-time allowed 1 full round.");
  CHECK(read_file(path() / "starts") == "\n\n");
  CHECK(json("out.json", "/workload/compared") == "run");
  CHECK(std::stod(json("out.json", "/variants/0/trials/0/storage/sync_seconds")) > 0);
  CHECK(std::stod(json("out.json", "/variants/1/trials/0/storage/sync_seconds")) == 0);
  CHECK(std::stod(json("out.json", "/variants/1/trials/0/storage/seconds")) > 0);
  CHECK(json("out.json", "/variants/1/database/kinds/ddl/count") == "1");
  CHECK(json("out.json", "/variants/0/settings/max_wal_size") ==
        json("out.json", "/variants/1/settings/max_wal_size"));
}

/// Compares a command that runs `then` on its sixth start: the last trial of round 2.
Outcome end_in_round_two(const Project& project, const std::string& then) {
  project.write(
      "suite",
      "echo >> starts; test $(wc -l < starts) = 6 || exit 0\necho said; echo moaned >&2\n" + then);
  Outcome outcome = project.shell(
      "export MAYFLY_PID=$$; exec mayfly compare --variants tmpfs,tmpfs --json out.json "
      "--markdown out.md -- sh suite");
  CHECK(outcome.output.empty());
  CHECK_CONTAINS(outcome.errors, "said\nmoaned");
  CHECK(project.json("out.json", "/complete") == "false");
  CHECK(project.json("out.json", "/rounds") == "1");
  CHECK_THROWS(static_cast<void>(project.json("out.json", "/variants/1/trials/1")));
  CHECK_CONTAINS(read_file(project.path() / "out.md"), "ended early");
  return outcome;
}

TEST_CASE_FIXTURE(Project, "a failing command is shown and not timed; finished rounds are kept") {
  const Outcome outcome = end_in_round_two(*this, "exit 3");
  CHECK(outcome.status == 3);
  CHECK_CONTAINS(outcome.errors, "tmpfs, round 2 of at most 8: the command exited with status 3");
}

TEST_CASE_FIXTURE(Project, "an interrupted command is not timed, even if it then succeeds") {
  const Outcome outcome =
      end_in_round_two(*this, "trap 'exit 0' TERM; kill $MAYFLY_PID; sleep 60 & wait");
  CHECK(outcome.status == 128 + SIGTERM);
  CHECK_CONTAINS(json("out.json", "/failure"), "interrupted by SIGTERM");
}

TEST_CASE_FIXTURE(Project, "a command that cannot run gives the usual status") {
  CHECK(mayfly({"compare", "--variants=tmpfs", "--", "no-such-program"}).status == 127);
  CHECK(mayfly({"compare"}).status == own_failure_status);
}

TEST_CASE_FIXTURE(Project, "--keep-on-failure keeps the failed trial") {
  const Outcome outcome =
      mayfly({"compare", "--variants=disk", "--disk-dir=.", "--keep-on-failure", "--", "false"});
  CHECK(outcome.status == 1);
  CHECK_CONTAINS(outcome.errors, "kept " + fs::canonical(path()).string());
}

TEST_CASE_FIXTURE(Project, "a variant that would not be what its name says is refused") {
  write("mayfly.yaml", "settings: {synchronous_commit: off}");
  const Outcome fast = mayfly({"compare", "--", "touch", "ran"});
  CHECK(fast.status == own_failure_status);
  CHECK_CONTAINS(fast.errors,
                 "disk-durable, preparing: a setting or a fixture turns synchronous_commit off");
  write("mayfly.yaml", "fixtures: [{sql: alter database test set work_mem = 99}]");
  CHECK_CONTAINS(mayfly({"compare", "--sweep=work_mem=1MB,2MB", "--", "touch", "ran"}).errors,
                 "would undo --sweep");
  CHECK(!fs::exists(path() / "ran"));
}

}  // namespace
}  // namespace mayfly::testing
