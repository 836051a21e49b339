#include "support/service_project.hpp"

namespace mayfly::testing {
namespace {

TEST_CASE_FIXTURE(ServiceProject, "doctor shows the machine, and leaves nothing") {
  const fs::path cache = use_own_cache();
  const Outcome outcome = mayfly({"doctor"});
  CHECK_MESSAGE(outcome.status == 0, outcome.output);
  for (const char* part : {"chosen for tmpfs", "B free", "snapshots: 0", "open files", "answers",
                           "database per test  recycle"}) {
    CHECK_CONTAINS(outcome.output, part);
  }
  CHECK_CONTAINS(outcome.output, storage().string());
  CHECK_FALSE(fs::exists(cache));
  CHECK(is_clean());
}

TEST_CASE_FIXTURE(ServiceProject, "doctor gives a remedy for each lack") {
  write("file", "");
  const Outcome outcome = shell(
      "ulimit -n 200; mayfly doctor --storage auto --tmpfs-dir absent --cache-dir file/cache "
      "-c autovacuum=on");
  CHECK_MESSAGE(outcome.status == 0, outcome.output);
  for (const char* remedy : {"--tmpfs-dir", "MAYFLY_CACHE_DIR", "ulimit -n", "autovacuum"}) {
    CHECK_CONTAINS(outcome.output, remedy);
  }
}

TEST_CASE_FIXTURE(ServiceProject, "doctor fails where no server can start, and says the rest") {
  const Outcome outcome = mayfly({"doctor", "--pg", "99"});
  CHECK(outcome.status == 125);
  CHECK_CONTAINS(outcome.output, "apt install postgresql");
  CHECK_CONTAINS(outcome.output, "Limits");
}

}  // namespace
}  // namespace mayfly::testing
