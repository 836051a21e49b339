#include <fcntl.h>

#include <algorithm>
#include <array>

#include "support/service_project.hpp"

namespace mayfly::testing {
namespace {

/// `mayfly start --attach`, as a framework's client runs it.
class Client {
 public:
  Client(const Project& project, std::vector<std::string> options) {
    std::array<int, 2> ends{};
    REQUIRE(pipe2(ends.data(), O_CLOEXEC) == 0);
    const Fd theirs(ends[0]);
    input_ = Fd(ends[1]);
    options.insert(options.begin(), {"mayfly", "start", "--attach", "--format", "json"});
    Launch launch = project.launch(options);
    launch.input = theirs.get();
    launch.output = output_.get();
    launch.errors = errors_.get();
    process_.emplace(launch);
  }

  [[nodiscard]] std::string line() const {
    REQUIRE(eventually([&] { return read_tail(output_.get()).ends_with('\n'); }));
    return read_tail(output_.get());
  }

  [[nodiscard]] std::string variable(const std::string& name) const {
    return json_value(line(), "/" + name);
  }

  [[nodiscard]] std::string errors() const { return read_tail(errors_.get()); }

  int finish() {
    input_.close();
    return process_->wait().code;
  }

 private:
  Fd input_;
  Fd output_ = memory_file();
  Fd errors_ = memory_file();
  std::optional<Process> process_;
};

struct Attaching : ServiceProject {
  [[nodiscard]] std::string ask(const std::string& url, const std::string& sql) const {
    return std::string(trim(run({"psql", "-XAtq", url, "-c", sql}).output));
  }
};

TEST_CASE_FIXTURE(Attaching, "--attach prints one line, and its server ends with its input") {
  environment["PGSERVICE"] = "absent";
  Client client(*this, {"--env", "NAME={database}"});
  environment.erase("PGSERVICE");
  CHECK(std::ranges::count(client.line(), '\n') == 1);
  CHECK(client.variable("NAME") == "test");
  CHECK(client.variable("PGSERVICE") == "null");
  CHECK(ask(client.variable("DATABASE_URL"), "select 1") == "1");
  CHECK(client.finish() == 0);
  CHECK(is_clean());
  CHECK_CONTAINS(mayfly({"start", "--attach"}).output, "export PGPORT=");
  CHECK(is_clean());
}

TEST_CASE_FIXTURE(Attaching, "--attach outlives the thread that ran it, but not a killed process") {
  write("client.py", R"(
import json, os, subprocess, threading, time
def attach():
    global child, variables
    child = subprocess.Popen("mayfly start --attach --format json".split(), stdin=-1, stdout=-1,
                             start_new_session=True)
    variables = json.loads(child.stdout.readline())
thread = threading.Thread(target=attach)
thread.start()
thread.join()
time.sleep(0.2)
subprocess.run(["psql", "-XAtc", "select 1", variables["DATABASE_URL"]])
if os.fork() == 0:  # It holds the pipe open.
    while not os.path.exists("done") and os.path.exists("client.py"):
        time.sleep(0.02)
    os._exit(0)
os.kill(os.getpid(), 9)
)");
  CHECK(run({"python3", "client.py"}).output == "1\n");
  CHECK(eventually([&] { return is_clean(); }));
  write("done", "");
}

TEST_CASE_FIXTURE(Attaching, "--attach gives up seeding when its caller is killed") {
  write("slow.sql", "\\! touch " + (path() / "seeding").string() + "\nselect pg_sleep(600);");
  for (const std::string shared : {"", "--shared"}) {
    Process caller(
        launch({"sh", "-c", "mayfly start --attach --fixture slow.sql " + shared + "; :"}));
    REQUIRE(eventually([&] { return fs::remove(path() / "seeding"); }));
    caller.send(SIGKILL);
    CHECK(eventually([&] { return is_clean(); }));
  }
}

TEST_CASE_FIXTURE(Attaching, "--attach uses the started server only while that fits") {
  write("seed.sql", "create table t as select 1");
  const std::string port = json_value(start({"--fixture", "seed.sql"}), "/PGPORT");
  const auto uses_it = [&](const std::vector<std::string>& options) {
    Client client(*this, options);
    const bool same = client.variable("PGPORT") == port;
    CHECK(client.finish() == 0);
    return same;
  };
  CHECK(uses_it({}));
  CHECK(uses_it({"--fixture", "seed.sql", "--shared"}));
  CHECK_FALSE(uses_it({"--gateway"}));
  CHECK_FALSE(uses_it({"--env", "A=b"}));
  CHECK(exec("table t") == "1");
  write("seed.sql", "create table t as select 2");
  CHECK_FALSE(uses_it({}));
}

TEST_CASE_FIXTURE(Attaching, "callers with --shared have one server, which ends with the last") {
  Client first(*this, {"--shared"});
  Client second(*this, {"--shared"});
  Client other(*this, {"--shared", "--database", "other"});
  CHECK(first.line() == second.line());
  CHECK(other.variable("PGDATABASE") == "other");
  CHECK(other.finish() == 0);
  CHECK(first.finish() == 0);
  CHECK(list_names(storage()).size() == 1);
  CHECK(ask(second.variable("DATABASE_URL"), "select 1") == "1");
  CHECK(second.finish() == 0);
  CHECK(is_clean());
}

TEST_CASE_FIXTURE(Attaching, "with --keep-on-failure, a failed test's database outlives --attach") {
  std::vector<std::string> options{"--keep-on-failure"};
  SUBCASE("of a private server") {}
  SUBCASE("of a shared one") {
    options.emplace_back("--shared");
  }
  for (const char* test : {"true", "false"}) {
    CHECK(is_clean());
    Client client(*this, options);
    CHECK(run({"env", "MAYFLY_API=" + client.variable("MAYFLY_API"), "mayfly", "exec", "--fresh",
               "--keep-on-failure", test})
              .status <= 1);
    CHECK(client.finish() == 0);
    CHECK(client.errors().contains("open: ") == !is_clean());
  }
  CHECK(list_names(storage()).size() == 1);
}

TEST_CASE_FIXTURE(Attaching, "a client adds steps and databases around those of mayfly.yaml") {
  write("mayfly.yaml", "fixtures: [sql: insert into t values (1)]\ndatabases: {other: }");
  write("last.sql", "insert into t values (2)");
  const std::vector<std::string> added{
      "--config-before", R"j({"fixtures": [{"sql": "create table t (n int)"}]})j", "--config-after",
      "{fixtures: [last.sql], databases: {other: {fixtures: [sql: create table o ()]}}}"};
  start(added);
  CHECK(exec("table t") == "1\n2");
  CHECK(shell("mayfly exec -- psql -XAt other -c 'select count(*) from o'").output == "0\n");
  CHECK_CONTAINS(refusal({"--config-after", "fixtues: []"}), "--config-after:1: unknown key");
}

}  // namespace
}  // namespace mayfly::testing
