#include "support/project.hpp"

namespace mayfly::testing {
namespace {

TEST_CASE_FIXTURE(Project, "a cache that is packed and restored with its project still hits") {
  write("first/mayfly.yaml", "fixtures: [db/schema.sql, db/migrations]\n");
  write("first/db/schema.sql",
        "create table t as select gen_random_uuid() as id;\n\\ir more.sql\n");
  write("first/db/more.sql", "create table u ();");
  write("first/db/migrations/1_v.sql", "create table v ();");
  const std::string ask =
      " run --cache-dir cache --json r.json -- psql -XAtc 'select id from t left join v on true'";
  const Outcome seeded = shell("cd first && mayfly" + ask);
  REQUIRE_MESSAGE(seeded.status == 0, seeded.errors);
  CHECK(json("first/r.json", "/cache") == "miss");

  // The other user may be unable to reach the build folder.
  fs::copy(mayfly_program(), path() / "mayfly");
  REQUIRE(shell("mkdir second && tar -cz -C first . | tar -xzm -C second && rm -r first").status ==
          0);
  Launch elsewhere = launch({"sh", "-c", "cd second && HOME=$PWD ../mayfly" + ask});
  if (geteuid() == 0) {
    elsewhere.account = Account{.uid = 65534, .gid = 65534};
    REQUIRE(run({"chown", "-R", "65534:65534", "second"}).status == 0);
  } else {
    say_skipped("only root can restore it as another user");
  }
  const Captured restored = capture(elsewhere);
  CHECK(restored.errors == "");
  CHECK(restored.output == seeded.output);
  CHECK(json("second/r.json", "/cache") == "hit");
}

}  // namespace
}  // namespace mayfly::testing
