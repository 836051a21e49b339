#include <sys/stat.h>

#include "base/random.hpp"
#include "support/service_project.hpp"

namespace mayfly::testing {
namespace {

TEST_CASE_FIXTURE(ServiceProject, "a started server keeps its data until it is stopped") {
  write("seed.sql", "create table t as select 1 as n");
  const std::string variables = start({"--fixture", "seed.sql", "--json", "r.json"});
  CHECK(json("r.json", "/storage") == "tmpfs");
  exec("insert into t values (2)");
  CHECK(shell(R"sh(eval "$(mayfly env)"; psql -XAtc 'select sum(n) from t')sh").output == "3\n");
  CHECK(mayfly({"env", "--format", "json"}).output == variables);
  CHECK(status("port") == json_value(variables, "/PGPORT"));
  CHECK_CONTAINS(mayfly({"status"}).output, "default  running");

  for (int time = 0; time < 2; ++time) {
    const Outcome stopped = mayfly({"stop"});
    CHECK(stopped.status == 0);
    CHECK(stopped.errors.empty());
    CHECK(is_clean());
  }
  CHECK(mayfly({"status"}).status == 0);
  CHECK(mayfly({"status", "--name", "default"}).status == 3);
  CHECK(mayfly({"env"}).status == 125);
  CHECK_CONTAINS(mayfly({"exec", "--", "true"}).errors, "mayfly start");
}

TEST_CASE_FIXTURE(ServiceProject, "start holds none of the caller's pipes, nor its folder") {
  const Outcome outcome = shell("sleep 0 | timeout 60 sh -c 'mayfly start 2>&1 7>&1 | cat'");
  CHECK(outcome.status == 0);
  CHECK_CONTAINS(outcome.output, "export PGPORT=");
  CHECK(fs::read_symlink("/proc/" + status("pid") + "/cwd") == "/");
}

TEST_CASE_FIXTURE(ServiceProject, "the server outlives the process group that started it") {
  CHECK(shell("mayfly start >/dev/null && kill -KILL 0").status == 137);
  CHECK(exec("select 1") == "1");
}

TEST_CASE_FIXTURE(ServiceProject, "starting a running name says so, and --replace starts it anew") {
  start();
  exec("create table t ()");
  const Outcome again = mayfly({"start"});
  CHECK(again.status == 125);
  CHECK(again.output.empty());
  CHECK_CONTAINS(again.errors, "already running");
  CHECK(exec("select to_regclass('t')") == "t");
  start({"--replace"});
  CHECK(exec("select to_regclass('t')") == "");
  CHECK(list_names(storage()).size() == 1);
}

TEST_CASE_FIXTURE(ServiceProject, "of racing starts one wins, and racing stops all succeed") {
  const auto race = [&](const std::string& command) {
    return shell("for i in 1 2 3 4; do (mayfly " + command + " &>/dev/null; echo $?) & done | sort")
        .output;
  };
  CHECK(race("start") == "0\n125\n125\n125\n");
  CHECK(race("stop") == "0\n0\n0\n0\n");
  CHECK(is_clean());
}

TEST_CASE_FIXTURE(ServiceProject, "names keep servers apart") {
  start({"--name", "a", "--database", "first"});
  start({"--name", "B.2", "--database", "second"});
  CHECK(exec("select current_database()", {"--name", "B.2"}) == "second");
  CHECK_CONTAINS(mayfly({"env"}).errors, "'B.2' of ");
  CHECK(mayfly({"stop", "--name", "B.2"}).status == 0);
  CHECK(exec("select current_database()", {"--name", "a"}) == "first");
  for (const char* name : {"", "../a", "a b", ".", "--all"}) {
    CHECK_CONTAINS(mayfly({"stop", "--name", name}).errors, "is no name");
  }
}

TEST_CASE_FIXTURE(ServiceProject, "a start that fails says why and leaves nothing") {
  write("bad.sql", "\nselect nonsense;");
  const Outcome outcome = mayfly({"start", "--fixture", "bad.sql"});
  CHECK(outcome.status == 125);
  CHECK_CONTAINS(outcome.errors, "bad.sql:2");
  CHECK(is_clean());
  CHECK(shell("mayfly start >/dev/full").status == 125);
  CHECK(is_clean());
  CHECK_CONTAINS(mayfly({"start", "--env", "a.b=1"}).errors, "cannot carry a.b");
  CHECK(is_clean());
}

TEST_CASE_FIXTURE(ServiceProject, "the password is its owner's alone") {
  CHECK(shell("umask 0; mayfly start --password sesame --password=sesame").status == 0);
  CHECK(fs::status(state()).permissions() == fs::perms::owner_all);
  CHECK(fs::status(state() / list_names(state()).at(0)).permissions() ==
        (fs::perms::sticky_bit | fs::perms::owner_read | fs::perms::owner_write));
  CHECK_FALSE(read_file("/proc/" + status("pid") + "/cmdline").contains("sesame"));
  CHECK_FALSE(mayfly({"status", "--format", "json"}).output.contains("sesame"));
  CHECK_CONTAINS(mayfly({"env"}).output, "PGPASSWORD=sesame\n");
}

TEST_CASE_FIXTURE(ServiceProject, "the server is found from any session of its user") {
  environment.erase("MAYFLY_STATE_DIR");
  environment["XDG_RUNTIME_DIR"] = environment["TMPDIR"] = path();
  const std::string name = "test-" + random_token(10);
  const std::string variables = start({"--name", name, "--idle-timeout", "5min"});
  environment.clear();
  CHECK(mayfly({"env", "--name", name, "--format", "json"}).output == variables);
  CHECK(mayfly({"stop", "--name", name}).status == 0);
  CHECK(is_clean());
}

TEST_CASE_FIXTURE(ServiceProject, "other files in the state folder are left alone") {
  write("state/notes.txt", "mine");
  write("state/taken.mayfly/inner", "mine");
  fs::create_symlink("notes.txt", state() / "link.mayfly");
  write("state/diary.mayfly", "mine");
  CHECK(mayfly({"stop", "--all"}).errors.empty());
  CHECK_CONTAINS(mayfly({"start", "--name", "taken"}).errors, "taken.mayfly");
  CHECK(list_names(state()).size() == 4);
}

}  // namespace
}  // namespace mayfly::testing
