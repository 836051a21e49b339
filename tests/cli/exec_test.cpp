#include "support/service_project.hpp"

namespace mayfly::testing {
namespace {

TEST_CASE_FIXTURE(ServiceProject, "exec passes on the streams and the exit status") {
  start();
  CHECK_CONTAINS(shell("echo 'select 6 * 7' | mayfly exec").output, "42");
  CHECK(mayfly({"exec", "sh", "-c", "exit 15"}).status == 15);
  CHECK(mayfly({"exec", "--fresh", "--", "sh", "-c", "kill -TERM $$"}).status == 143);
  CHECK(mayfly({"exec", "--fresh", "--", "no-such-program"}).status == 127);
  environment["PGSERVICE"] = "absent";
  CHECK(exec("select 1") == "1");
  CHECK(shell("eval $(mayfly env); psql -XAtc 'select 1'").output == "1\n");
}

TEST_CASE_FIXTURE(ServiceProject, "--fresh gives the fixtures each time, with or without TCP") {
  write("seed.sql", "create table t as select 1 as n");
  for (const char* option : {"--listen=127.0.0.1", "--socket"}) {
    start({"--replace", "--fixture", "seed.sql", option});
    exec("delete from t");
    for (int time = 0; time < 2; ++time) {
      CHECK(exec("insert into t values (2); select sum(n) from t", {"--fresh"}) == "3");
    }
    CHECK(exec("select count(*) from t") == "0");
  }
}

TEST_CASE_FIXTURE(ServiceProject, "the fresh database goes when its command ends or is killed") {
  start();
  for (const char* ending : {"true", "kill -KILL $PPID; sleep 600"}) {
    const Outcome outcome =
        mayfly({"exec", "--fresh", "sh", "-c", std::string("printf $PGDATABASE; ") + ending});
    REQUIRE(outcome.output.starts_with("test_"));
    CHECK(eventually([&] {
      return exec("select 1 from pg_database where datname = '" + outcome.output + "'").empty();
    }));
  }
}

TEST_CASE_FIXTURE(ServiceProject,
                  "--keep-on-failure keeps the fresh database of a failed command") {
  const std::string fail = " -- psql -Xq -c 'create table clue as select 42' -c nonsense";
  const auto kept = [&] {
    return exec("select datname from pg_database where datname like 'failed%'");
  };
  std::string options = "--fresh";
  SUBCASE("given to start") {
    start({"--keep-on-failure"});
  }
  SUBCASE("given to exec") {
    start();
    CHECK(shell("mayfly exec --fresh" + fail).status == 1);
    options += " --keep-on-failure";
  }
  CHECK(shell("mayfly exec " + options + " -- true").status == 0);
  CHECK(kept() == "");
  const Outcome failed = shell("mayfly exec " + options + fail);
  CHECK(failed.status == 1);
  CHECK_CONTAINS(failed.errors, "psql -d " + kept());
  CHECK(mayfly({"exec", "psql", "-XAt", "-d", kept(), "-c", "table clue"}).output == "42\n");
}

TEST_CASE_FIXTURE(ServiceProject, "--fresh points every variable at the fresh database") {
  write("check", R"sh(set -e
      fresh=$(psql -XAtc 'select current_database()' "$DATABASE_URL")
      test "$fresh" != test
      echo "$PGDATABASE $NAME $(mayfly exec -- printenv PGDATABASE)" | sed "s/$fresh/FRESH/g"
      test "$(mayfly exec --fresh -- printenv PGDATABASE)" != "$fresh")sh");
  const std::string option = "NAME=test&=%41/{database}";
  Outcome outcome;
  SUBCASE("of a started server") {
    start({"--env", option});
    outcome = mayfly({"exec", "--fresh", "sh", "check"});
  }
  SUBCASE("of the enclosing run") {
    outcome = mayfly({"run", "--env", option, "mayfly", "exec", "--fresh", "sh", "check"});
  }
  CHECK_MESSAGE(outcome.status == 0, outcome.errors);
  CHECK(outcome.output == "FRESH test&=%41/FRESH FRESH\n");
}

TEST_CASE_FIXTURE(ServiceProject, "exec takes the innermost server unless one is named") {
  start({"--database", "plain"});
  start({"--name", "other", "--database", "outer"});
  const std::string ask = " -- psql -XAtc 'select current_database()'";
  const std::string nested = "mayfly exec --name other -- mayfly run --database inner -- ";
  CHECK(shell(nested + "mayfly exec" + ask).output == "inner\n");
  CHECK(shell(nested + "mayfly exec --name default" + ask).output == "plain\n");
  CHECK(shell("mayfly exec --name other -- mayfly exec" + ask).output == "outer\n");
}

TEST_CASE_FIXTURE(ServiceProject, "variables of an earlier start do not mislead exec") {
  const Outcome outcome = shell(R"sh(
      eval "$(mayfly start)"; mayfly start --replace --format none
      mayfly exec --fresh -- psql -XAtc 'select 1')sh");
  CHECK_MESSAGE(outcome.output == "1\n", outcome.errors);
}

}  // namespace
}  // namespace mayfly::testing
