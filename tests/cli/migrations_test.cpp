#include "support/cached.hpp"

namespace mayfly::testing {
namespace {

TEST_CASE_FIXTURE(Cached, "an appended migration meets the session that a rebuild would give it") {
  const std::string note = "insert into t values (current_setting('work_mem'))";
  write("m/1_a.up.sql", "create table t (v text); set work_mem = '7MB'");
  CHECK(start({"--fixture", "m"}) == "miss ");
  write("m/2_b.up.sql", note);
  CHECK(start({"--fixture", "m"}).ends_with(" 7MB"));

  // The same files in two steps have a session each.
  fs::create_directory(path() / "n");
  fs::rename(path() / "m/2_b.up.sql", path() / "n/2_b.up.sql");
  CHECK(start({"--fixture", "m", "--fixture", "n"}).ends_with(" 4MB"));
}

TEST_CASE_FIXTURE(Project, "psql's scripts and migrations take turns, and no down section runs") {
  write("schema.sql", "-- +goose Up\ncreate table t (n int);\n-- +goose Down\ndrop table t;\n");
  write("m/1.sql", "insert into t values (1)");
  write("m/2.sql", "\\set n 20\ninsert into t values (:n);\ncopy t from stdin;\n300\n\\.\n");
  write("m/3.sql", "lock t; insert into t select sum(n) * 1000 from t");
  CHECK(query("select sum(n) from t", {"--fixture", "schema.sql", "--fixture", "m"}) == "321321");
  write("m/4.sql", "select 1;\nselect nonsense;\n");
  CHECK_CONTAINS(refusal({"--fixture", "schema.sql", "--fixture", "m"}),
                 "mayfly: m/4.sql:2: ERROR");
}

}  // namespace
}  // namespace mayfly::testing
