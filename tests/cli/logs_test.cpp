#include "support/service_project.hpp"

namespace mayfly::testing {
namespace {

constexpr const char* logged = "division by zero";

TEST_CASE_FIXTURE(ServiceProject, "--log copies the server's log to a file or standard error") {
  const std::string fail = " -- sh -c \"psql -Xc 'select 1/0' 2>/dev/null\"";
  write("pg.log", "of an earlier run");
  CHECK(shell("mayfly run --log pg.log" + fail).errors.empty());
  CHECK_CONTAINS(read_file(path() / "pg.log"), logged);
  CHECK_FALSE(read_file(path() / "pg.log").contains("earlier run"));

  write("sub/mayfly.yaml", "log: '-'");
  const Outcome outcome = shell("mayfly run --config sub/mayfly.yaml" + fail);
  CHECK_CONTAINS(outcome.errors, logged);
  CHECK(outcome.output.empty());
  CHECK_CONTAINS(refusal({"--log", "missing/pg.log"}), "missing/pg.log");
  CHECK_CONTAINS(shell("mayfly run --log /dev/full" + fail).errors, "cut short");
}

TEST_CASE_FIXTURE(ServiceProject, "logs prints a started server's log, and follows it to its end") {
  CHECK_CONTAINS(mayfly({"logs"}).errors, "mayfly start");
  start({"--log", "pg.log"});
  const Outcome outcome = shell(R"sh(
      mayfly logs --follow >followed &
      until [ -s followed ]; do sleep 0.01; done
      mayfly exec -- psql -Xc 'select 1/0'; mayfly logs; mayfly stop; wait $!)sh");
  CHECK(outcome.status == 0);
  CHECK_CONTAINS(outcome.output, logged);
  CHECK_CONTAINS(read_file(path() / "followed"), logged);
  CHECK_CONTAINS(read_file(path() / "pg.log"), logged);
}

TEST_CASE_FIXTURE(ServiceProject, "logs inside a run prints that run's") {
  CHECK_CONTAINS(mayfly({"run", "sh", "-c", "psql -Xc 'select 1/0'; mayfly logs"}).output, logged);
}

}  // namespace
}  // namespace mayfly::testing
