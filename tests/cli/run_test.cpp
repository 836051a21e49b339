#include <sys/stat.h>

#include "support/project.hpp"

namespace mayfly::testing {
namespace {

TEST_CASE_FIXTURE(Project, "the command gets a database through PG* and DATABASE_URL") {
  CHECK(query("select current_database(), current_user") == "test|postgres");
  const Outcome by_url = mayfly({"run", "--", "sh", "-c", R"sh(
      env -i "$(command -v psql)" -XAt "$DATABASE_URL" -c 'select 6 * 7')sh"});
  CHECK(by_url.output == "42\n");
  CHECK(by_url.errors.empty());
}

TEST_CASE_FIXTURE(Project, "with no command it opens psql") {
  CHECK_CONTAINS(shell("echo 'select 6 * 7' | mayfly run").output, "42");
}

TEST_CASE_FIXTURE(Project, "options end at the command, with or without --") {
  CHECK(mayfly({"run", "--durable", "echo", "--port", "--", "x"}).output == "--port -- x\n");
}

TEST_CASE_FIXTURE(Project, "the exit status is the command's") {
  CHECK(mayfly({"run", "--", "sh", "-c", "exit 15"}).status == 15);
  CHECK(mayfly({"run", "--", "sh", "-c", "kill -TERM $$"}).status == 143);
  CHECK(mayfly({"run", "--", "no-such-program"}).status == 127);
  CHECK(mayfly({"run", "--", write("plain", "").string()}).status == 126);
  CHECK(shell("trap '' CHLD; exec mayfly run -- sh -c 'exit 3'").status == 3);
}

TEST_CASE_FIXTURE(Project, "mayfly dies of a signal exactly when the command did") {
  const auto ending = [&](const std::string& script) {
    return Process(launch({"mayfly", "run", "--", "sh", "-c", script})).wait().describe();
  };
  CHECK(ending("kill -INT $$") == "was killed by SIGINT");
  CHECK(ending("ulimit -c 0; kill -SEGV $$") == "was killed by SIGSEGV");
  CHECK(ending("exit 130") == "exited with status 130");
  CHECK(ending("trap 'exit 143' TERM; kill -TERM $PPID; sleep 600 & wait") ==
        "exited with status 143");
}

TEST_CASE_FIXTURE(Project, "a command that never connected is pointed out") {
  const auto says_so = [&](const std::string& option, const std::string& script) {
    return mayfly({"run", option, "sh", "-c", script}).errors.contains("sh never connected");
  };
  for (const char* option : {"--storage=auto", "--socket", "--gateway"}) {
    CAPTURE(option);
    CHECK(says_so(option, "exit 0"));
    CHECK(says_so(option, "sleep 0.1; exit 1"));
    CHECK_FALSE(says_so(option, "exec psql -Xc ''"));
    CHECK_FALSE(says_so(option, "psql -Xc ''; sleep 0.1"));
    CHECK_FALSE(says_so(option, R"sh(rm -f in; (echo '\! touch in'; exec sleep 600) | psql -X &
                                     until [ -e in ]; do sleep 0.01; done)sh"));
  }
}

TEST_CASE_FIXTURE(Project, "a script with no #! line runs in the shell") {
  chmod(write("script", "echo \"$1\"\n").c_str(), 0755);
  CHECK(mayfly({"run", "--", "./script", "a b"}).output == "a b\n");
}

TEST_CASE_FIXTURE(Project, "the command inherits what it would without mayfly") {
  write("probe", "umask; id -u; grep ^SigIgn /proc/self/status; ls /proc/self/fd; cat <&7\n");
  const std::string setting = "umask 027; trap '' HUP; exec 7<<<passed; ";
  const Outcome wrapped = shell(setting + "mayfly run -- sh probe");
  CHECK_CONTAINS(wrapped.output, "passed");
  CHECK(wrapped.output == shell(setting + "sh probe").output);
  CHECK(shell("mayfly run -- grep ^SigBlk /proc/self/status").output ==
        shell("grep ^SigBlk /proc/self/status").output);
}

TEST_CASE_FIXTURE(Project, "each run starts from the fixtures, on each storage") {
  write("seed.sql", "create table t as select 1 as n");
  for (const char* storage : {"tmpfs", "disk", "tmpfs"}) {
    CHECK(query("insert into t values (2); select count(*) from t",
                {"--fixture", "seed.sql", "--storage", storage, "--json", "r.json"}) == "2");
    CHECK(json("r.json", "/storage") == storage);
    CHECK((json("r.json", "/filesystem") == "tmpfs") == (storage == std::string("tmpfs")));
  }
}

TEST_CASE_FIXTURE(Project, "--json gives times that add up") {
  CHECK(mayfly({"run", "--durable", "--json", "r.json", "--", "false"}).status == 1);
  CHECK(json("r.json", "/format") == "1");
  CHECK(json("r.json", "/exit_code") == "1");
  CHECK(json("r.json", "/durable") == "true");
  const auto sum = [&](std::initializer_list<std::string> names) {
    double total = 0;
    for (const auto& name : names) total += std::stod(json("r.json", "/seconds/" + name));
    return doctest::Approx(total);
  };
  const auto seconds = [&](const std::string& name) {
    return std::stod(json("r.json", "/seconds/" + name));
  };
  CHECK(seconds("total") == sum({"startup", "run", "teardown"}));
  CHECK(seconds("startup") == sum({"lookup", "initdb", "seed", "snapshot", "copy", "start"}));
  CHECK_CONTAINS(refusal({"--json", "missing/r.json"}), "missing/r.json");
}

TEST_CASE_FIXTURE(Project, "durability is off unless asked for") {
  const std::string sql =
      "select string_agg(setting, ' ') from pg_settings"
      " where name in ('fsync', 'full_page_writes')";
  CHECK(query(sql) == "off off");
  CHECK(query(sql, {"--durable"}) == "on on");
}

TEST_CASE_FIXTURE(Project, "the other databases are whole") {
  const Outcome outcome = mayfly({"run", "--", "sh", "-ec", R"sh(
      createdb -T template0 a; createdb b
      for name in a b postgres template1; do psql -XAt -d $name -c 'select count(*) > 0 from pg_proc'; done)sh"});
  CHECK(outcome.output == "t\nt\nt\nt\n");
}

TEST_CASE_FIXTURE(Project, "a bad fixture is named with its line") {
  write("bad.sql", "select 1;\n\nselect nonsense;\n");
  CHECK_CONTAINS(refusal({"--fixture", "bad.sql"}), "bad.sql:3");
  CHECK_CONTAINS(refusal({"--fixture", "absent.sql"}), "absent.sql");
}

TEST_CASE_FIXTURE(Project, "a server that will not start shows its log") {
  CHECK_CONTAINS(refusal({"-c", "work_mem=lots"}), R"(parameter "work_mem")");
  CHECK_CONTAINS(refusal({"-c", "shared_preload_libraries=absent"}), "absent");
}

TEST_CASE_FIXTURE(Project, "pagila has its rentals, cold and cached, on both storages") {
  const auto pagila = corpus("pagila");
  if (!pagila) return;
  for (const char* storage : {"tmpfs", "disk"}) {
    remove_tree(use_own_cache());
    for (const char* cache : {"miss", "hit"}) {
      CHECK(query("select count(*) from rental",
                  {"--fixture", *pagila / "pagila-schema.sql", "--fixture",
                   *pagila / "pagila-data.sql", "--storage", storage, "--json", "r.json"}) ==
            "16044");
      CHECK(json("r.json", "/cache") == cache);
    }
  }
}

}  // namespace
}  // namespace mayfly::testing
