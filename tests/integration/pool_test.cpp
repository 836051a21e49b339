#include <fcntl.h>

#include <deque>

#include "base/parallel.hpp"
#include "integrations/cpp/mayfly/database.hpp"
#include "pool/pool.hpp"
#include "support/project.hpp"
#include "support/sandboxes.hpp"

namespace mayfly::testing {
namespace {

const std::string one_row_fixture =
    "CREATE TABLE t (id serial PRIMARY KEY); INSERT INTO t DEFAULT VALUES";
const std::string add_default_row = "INSERT INTO t DEFAULT VALUES RETURNING id";

struct Served : Project {
  sandbox::Sandbox sandbox{seeded_with(one_row_fixture)};
  std::string api = api_of(sandbox);

  [[nodiscard]] postgres::Connection connect(const Database& database) const {
    return postgres::Connection(sandbox.endpoint().with_database(database.name()));
  }

  [[nodiscard]] int pooled() const {
    return std::stoi(postgres::Connection(sandbox.endpoint())
                         .query_value("SELECT count(*) FROM pg_database WHERE datname ~ '^test_'"));
  }

  void check_fresh(int cycles) const {
    for (int cycle = 0; cycle < cycles; ++cycle) {
      const Database database(api);
      REQUIRE(connect(database).query_value(add_default_row) == "2");
    }
  }

  /// The body, and the status on a last line.
  [[nodiscard]] std::string curl(std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), {"curl", "-s", "--noproxy", "*", "-w", "%{http_code}"});
    return run(arguments).output;
  }

  /// The answer to raw bytes, up to the server's closing the connection.
  [[nodiscard]] std::string exchange(const std::string& bytes) const {
    write("request", bytes);
    const std::string port = split(split(api, ':').back(), '/').front();
    return shell("exec 3<>/dev/tcp/127.0.0.1/" + port + "; cat request >&3; cat <&3").output;
  }
};

TEST_CASE_FIXTURE(Served, "the pool starts at the first request, grows, and shrinks again") {
  CHECK(pooled() == 0);
  std::deque<Database> held;
  for (int i = 0; i < 20; ++i) held.emplace_back(api);
  CHECK(pooled() >= 20);
  held.clear();
  CHECK(eventually([&] { return list_names(pool::slots_folder(sandbox.cluster())).size() <= 2; }));
  check_fresh(3);
}

TEST_CASE_FIXTURE(Served, "POST hands out a database, and DELETE ends it and its connections") {
  const std::string answer = curl({"-X", "POST", api + "/databases"});
  REQUIRE(answer.ends_with("\n201"));
  const auto field = [&](const std::string& name) {
    return json_value(split(answer, '\n').front(), "/" + name);
  };
  const postgres::Endpoint told{field("host"), std::stoi(field("port")), field("user"),
                                field("password"), field("name")};
  CHECK(told.url() == field("url"));
  postgres::Connection open(told);
  CHECK(open.query_value(add_default_row) == "2");

  CHECK(curl({"-X", "DELETE", api + "/databases/" + told.database}) == "204");
  CHECK_THROWS_AS(open.query("SELECT 1"), Error);
  CHECK_THROWS_AS(postgres::Connection{told}, Error);
  for (const std::string& unknown : {told.database, std::string("test"), std::string("postgres")}) {
    CHECK(curl({"-X", "DELETE", api + "/databases/" + unknown}).ends_with("\"}\n404"));
  }
}

TEST_CASE_FIXTURE(Served, "one connection serves many requests") {
  const std::string url = api + "/databases";
  CHECK_CONTAINS(curl({"-X", "POST", "-w", "new:%{num_connects}", url, url}), "new:0");
}

TEST_CASE_FIXTURE(Served, "a lease until=close ends with its connection") {
  const std::string answer = curl({"-X", "POST", api + "/databases?until=close"});
  const std::string name = json_value(split(answer, '\n').front(), "/name");
  postgres::Connection main(sandbox.endpoint());
  CHECK(eventually(
      [&] { return main.query("SELECT FROM pg_database WHERE datname = $1", {name}).empty(); }));
}

TEST_CASE_FIXTURE(Served, "bad requests are refused and harm nothing") {
  const std::string root = api.substr(0, api.rfind('/'));
  const std::string post = "POST " + api.substr(root.size()) + "/databases HTTP/1.1\r\n";
  CHECK_CONTAINS(curl({"-X", "POST", root + "/databases"}), "403");
  CHECK_CONTAINS(curl({"-X", "POST", root + "/" + std::string(26, 'a') + "/databases"}), "403");
  CHECK_CONTAINS(curl({api + "/databases"}), "405");
  CHECK_CONTAINS(curl({"-X", "POST", api + "/tables"}), "404");
  CHECK_CONTAINS(exchange("nonsense\r\n\r\n"), "HTTP/1.1 400");
  CHECK_CONTAINS(exchange(post + "X: " + std::string(100000, 'x') + "\r\n\r\n"), "HTTP/1.1 431");
  const std::string oversized = exchange(post + "Content-Length: 99999999999\r\n\r\nabc");
  CHECK_CONTAINS(oversized, "HTTP/1.1 413");
  CHECK_CONTAINS(oversized, R"({"error":)");
  CHECK(pooled() == 0);
  check_fresh(1);
}

TEST_CASE_FIXTURE(Served, "a client that stops reading does not stall a hand-out") {
  const Database stalled(api);
  Launch reader = launch({"psql", "-X", stalled.url(), "-c",
                          "COPY (SELECT repeat('x', 1000), generate_series(1, 1e7)) TO STDOUT"});
  std::array<int, 2> ends{};
  REQUIRE(pipe2(ends.data(), O_CLOEXEC) == 0);
  const Fd unread(ends[0]);
  const Fd written(ends[1]);
  reader.output = written.get();
  Process psql(reader);
  postgres::Connection main(sandbox.endpoint());
  REQUIRE(eventually([&] {
    return !main.query("SELECT FROM pg_stat_activity WHERE wait_event = 'ClientWrite'").empty();
  }));
  check_fresh(static_cast<int>(pool::most_pool_databases) + 20);

  psql.stop();
  CHECK(eventually([&] {
    check_fresh(4);
    return pooled() < 100;
  }));
}

TEST_CASE_FIXTURE(Served, "the pool survives a test that ends every session") {
  for (int round = 0; round < 5; ++round) {
    check_fresh(3);
    postgres::Connection(sandbox.endpoint()).query(R"(
      SELECT pg_terminate_backend(pid) FROM pg_stat_activity
      WHERE pid <> pg_backend_pid() AND datname IS NOT NULL)");
  }
}

TEST_CASE_FIXTURE(Served, "a holder can clone its database and move it aside") {
  const Database database(api);
  connect(database).query(add_default_row);
  postgres::Connection main(sandbox.endpoint());
  main.query("CREATE DATABASE copy TEMPLATE " + database.name());
  CHECK(
      postgres::Connection(sandbox.endpoint().with_database("copy")).query_value(add_default_row) ==
      "3");
}

TEST_CASE_FIXTURE(Served, "parallel workers can hold 300 connections") {
  std::vector<std::vector<postgres::Connection>> connections(10);
  std::vector<std::optional<Database>> databases(10);
  parallel_for(10, 10, [&](size_t worker) {
    databases[worker].emplace(api);
    for (int i = 0; i < 30; ++i) connections[worker].push_back(connect(*databases[worker]));
  });
  for (auto& held : connections) CHECK(held.back().query_value(add_default_row) == "2");
}

TEST_CASE("a plain owner's fresh database is its own, over the socket too") {
  sandbox::SandboxOptions options = seeded_with(one_row_fixture);
  options.spec.user = "o'wner \"é\"";
  options.run.password = "p\\a\"ss\t@/%é";
  options.spec.superuser = false;
  options.run.network.socket_only = true;
  const sandbox::Sandbox sandbox(options);
  const Database database(api_of(sandbox));
  CHECK(database.user() == options.spec.user);
  CHECK(database.password() == options.run.password);
  postgres::Connection connection(postgres::parse_connection_string(database.url()));
  CHECK(connection.query_value(add_default_row) == "2");
  CHECK(connection.query("CREATE SCHEMA mine; SHOW is_superuser") == postgres::Rows{{"off"}});
}

TEST_CASE_FIXTURE(Project, "--json says when databases are cloned, and why") {
  CHECK(query("select 1",
              {"--json", "r.json", "-c", "shared_preload_libraries=pg_stat_statements"}) == "1");
  CHECK(json("r.json", "/isolation") == "recycle");
  CHECK(query("select 1", {"--json", "r.json", "-c", "shared_preload_libraries=pg_prewarm"}) ==
        "1");
  CHECK(json("r.json", "/isolation") == "clone");
  CHECK_CONTAINS(json("r.json", "/isolation_reason"), "pg_prewarm");
}

TEST_CASE_FIXTURE(Project, "the C++ and shell examples pass") {
  const fs::path examples = source_folder() / "harness/integrations/examples";
  const std::string config = "--config=" + (examples / "mayfly.yaml").string();
  CHECK_CONTAINS(mayfly({"run", config, "--", build_folder() / "tests/notes_example"}).output,
                 "2 passed");
  CHECK_CONTAINS(mayfly({"run", config, "--", "sh", examples / "notes.sh"}).output,
                 "test 3 started");
  CHECK_CONTAINS(run({build_folder() / "tests/notes_example"}).output, "MAYFLY_API is not set");
}

}  // namespace
}  // namespace mayfly::testing
