#include <sys/stat.h>

#include "base/parallel.hpp"
#include "os/listener.hpp"
#include "postgres/connection.hpp"
#include "support/traces.hpp"

namespace mayfly::testing {
namespace {

const std::string as_stranger = "setpriv --reuid 65534 --regid 65534 --clear-groups ";

bool can_change_user() {
  if (geteuid() != 0) say_skipped("acting as a second user needs root");
  return geteuid() == 0;
}

TEST_CASE_FIXTURE(WatchedProject, "32 runs on a cold cache build one snapshot") {
  use_own_cache();
  write("seed.sql", "create table t as select 42 as n");
  std::vector<Outcome> outcomes(32);
  parallel_for(32, 32, [&](size_t i) {
    outcomes[i] = run(command("run", {"--fixture=seed.sql", fmt::format("--json={}.json", i), "--",
                                      "psql", "-XAtc", "table t"}));
  });
  int misses = 0;
  for (size_t i = 0; i < outcomes.size(); ++i) {
    REQUIRE_MESSAGE(outcomes[i].output == "42\n", outcomes[i].errors);
    misses += json(fmt::format("{}.json", i), "/cache") == "miss" ? 1 : 0;
  }
  CHECK(misses == 1);
  check_nothing_is_left();
}

TEST_CASE_FIXTURE(WatchedProject, "a port that is taken is an error with the remedy") {
  const Fd taken = listen_on_loopback();
  const Outcome outcome = run(command("run", {"--port", std::to_string(port_of(taken)), "true"}));
  CHECK(outcome.status == own_failure_status);
  CHECK_CONTAINS(outcome.errors, "Choose another --port");
  check_nothing_is_left();
}

TEST_CASE_FIXTURE(Project, "a client that waits at a fixed port never sees half of the fixtures") {
  use_own_cache();
  write("big.sql", "create table big as select repeat('x', 900) from generate_series(1, 2e5)");
  const Fd reserved = reserve_port();
  const postgres::Endpoint endpoint{"127.0.0.1", port_of(reserved), "postgres", "known", "test"};
  for (const char* cache : {"miss", "hit"}) {
    CAPTURE(cache);
    Process run(launch({"mayfly", "run", "--fixture=big.sql", "--password=known", "--port",
                        std::to_string(endpoint.port), "sleep", "600"}));
    std::optional<postgres::Connection> client;
    REQUIRE(eventually([&] {
      try {
        return client.emplace(endpoint).is_open();
      } catch (const Error& error) {
        REQUIRE_FALSE_MESSAGE(std::string_view(error.what()).contains("base/"), error.what());
        return false;
      }
    }));
    CHECK(client->query_value("select count(*) from big") == "200000");
    run.send(SIGTERM);
    run.wait();
  }
}

TEST_CASE_FIXTURE(Project, "cache clear does not disturb a run, nor its pool") {
  use_own_cache();
  write("seed.sql", "create table t as select 42 as n");
  CHECK(mayfly({"run", "--fixture=seed.sql", "--", "sh", "-ec", R"sh(
      mayfly cache clear >&2; psql -XAtc 'table t'; mayfly exec --fresh -- psql -XAtc 'table t')sh"})
            .output == "42\n42\n");
}

TEST_CASE_FIXTURE(Project, "the server wants the run's own password, on loopback only") {
  CHECK(query("show listen_addresses") == "127.0.0.1");
  const Outcome first = mayfly({"run", "--", "sh", "-c", R"(echo $PGPASSWORD
      env -u PGPASSWORD psql -w -c 'select 1'; PGPASSWORD=wrong psql -c 'select 1')"});
  CHECK_CONTAINS(first.errors, "no password supplied");
  CHECK_CONTAINS(first.errors, "password authentication failed");
  const std::string earlier(trim(first.output));
  CHECK(earlier.size() >= 20);
  CHECK_CONTAINS(
      mayfly({"run", "--", "env", "PGPASSWORD=" + earlier, "psql", "-c", "select"}).errors,
      "password authentication failed");
}

TEST_CASE_FIXTURE(Project, "the password works with page checksums, and beyond loopback") {
  CHECK(query("show data_checksums", {"--initdb-arg=--data-checksums"}) == "on");
  CHECK(query("select left(rolpassword, 19) from pg_authid where rolname = user",
              {"--listen", "0.0.0.0"}) == "SCRAM-SHA-256$4096:");
}

TEST_CASE_FIXTURE(Project, "the cache never holds the password") {
  const fs::path cache = use_own_cache();
  write("seed.sql", "create table t ()");
  CHECK(query("select 1", {"--fixture=seed.sql", "--password=hunter2hunter2"}) == "1");
  for (const auto& name : list_names(cache)) {
    CHECK_FALSE(read_file(cache / name).contains("hunter2"));
  }
}

TEST_CASE_FIXTURE(WatchedProject, "another user gets in nowhere and reads nothing") {
  if (!can_change_user()) return;
  const fs::path cache = use_own_cache();
  write("pry", fmt::format(R"(
      find {0} {1} -mindepth 1 -readable 2>/dev/null
      for folder in {0}/*/socket 127.0.0.1; do psql -wXAt -h $folder -c 'select 1'; done)",
                           tmpfs.path().string(), cache.string()));
  const std::string pry = as_stranger + "env -u PGPASSWORD sh pry";
  const Outcome outcome = shell("umask 0; " + shell_join(command("run", {"--", "sh", "-c", pry})));
  CHECK(outcome.output == "");
  CHECK_CONTAINS(outcome.errors, "no password supplied");
}

TEST_CASE_FIXTURE(WatchedProject, "as root, the server drops privileges and the command does not") {
  if (!can_change_user()) return;
  CHECK(run(command("run", {"--", "id", "-u"})).output == "0\n");
  const std::string status = query("select pg_read_file('/proc/self/status')");
  CHECK_CONTAINS(status, "Uid:\t65530\t65530\t65530");
  CHECK_CONTAINS(status, "CapEff:\t0000000000000000");
}

TEST_CASE_FIXTURE(WatchedProject, "two users share the folders, one with no passwd entry or home") {
  if (!can_change_user()) return;
  fs::copy_file(mayfly_program(), path() / "mayfly");
  const fs::path cache = use_own_cache();
  fs::create_directory(cache);
  for (const auto& shared : {tmpfs.path(), disk.path(), cache}) chmod(shared.c_str(), 01777);
  auto inner = command("run", {"--", "psql", "-XAtc", "select 2"});
  inner.front() = "./mayfly";
  const std::string other = "env -u HOME setpriv --reuid 54321 --regid 54321 --clear-groups ";
  const Outcome outcome = run(
      command("run", {"--", "sh", "-ec", other + shell_join(inner) + "; psql -XAtc 'select 1'"}));
  CHECK_MESSAGE(outcome.output == "2\n1\n", outcome.errors);
  CHECK_CONTAINS(outcome.errors, "not caching");
  check_nothing_is_left();
}

TEST_CASE_FIXTURE(Project, "a state folder that another user made first, or a link, is refused") {
  if (!can_change_user()) return;
  // The one name that others can foresee. A user id of this test's own keeps it from a real one.
  const int user = 40000 + getpid() % 10000;
  const fs::path state = fmt::format("/tmp/mayfly-state-{}", user);
  const TempFolder target;
  give_to(Account{.uid = static_cast<uid_t>(user)}, target.path());
  fs::copy_file(mayfly_program(), path() / "mayfly");
  environment.erase("MAYFLY_STATE_DIR");
  for (const std::string& making :
       {std::string("mkdir -m 777"), "ln -sT " + target.path().string()}) {
    const Outcome outcome = shell(fmt::format(
        "{0} {1} || exit; setpriv --reuid {2} --regid {2} --clear-groups ./mayfly start; "
        "status=$?; ls {1}/; rm -d {1}; exit $status",
        making, state.string(), user));
    CHECK(outcome.status == own_failure_status);
    CHECK_CONTAINS(outcome.errors, "MAYFLY_STATE_DIR");
    CHECK(outcome.output == "");
  }
}

}  // namespace
}  // namespace mayfly::testing
