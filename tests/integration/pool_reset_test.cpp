// Resets, saved states, named databases and kept ones, as clients without the gateway see them.

#include "base/parallel.hpp"
#include "integrations/cpp/mayfly/database.hpp"
#include "support/project.hpp"
#include "support/sandboxes.hpp"

namespace mayfly::testing {
namespace {

const std::string rows_of_t = "SELECT string_agg(id::text, ' ' ORDER BY id) FROM t";
const std::string insert_row = "INSERT INTO t DEFAULT VALUES RETURNING id";

sandbox::SandboxOptions two_databases(pool::IsolationMethod method) {
  sandbox::SandboxOptions options =
      seeded_with("CREATE UNLOGGED TABLE t (id serial PRIMARY KEY); INSERT INTO t DEFAULT VALUES");
  options.spec.further_databases = {"other"};
  options.spec.fixtures.push_back({.kind = fixture::FixtureSpec::Kind::sql,
                                   .sql = "CREATE TABLE t AS SELECT 70 AS id",
                                   .database = "other",
                                   .origin = "the test"});
  options.spec.isolation = method;
  options.spec.settings["max_prepared_transactions"] = "1";
  return options;
}

template <pool::IsolationMethod Method>
struct Resettable : Project {
  sandbox::Sandbox sandbox{two_databases(Method)};
  std::string api = api_of(sandbox);

  [[nodiscard]] postgres::Connection connect(const std::string& name) const {
    return postgres::Connection(sandbox.endpoint().with_database(name));
  }
  [[nodiscard]] std::string ask(const std::string& name, const std::string& sql) const {
    const postgres::Rows rows = connect(name).query(sql);
    return rows.empty() ? "" : rows[0][0];
  }
  [[nodiscard]] std::string count_like(const std::string& pattern) const {
    return ask("postgres", "SELECT count(*) FROM pg_database WHERE datname ~ '" + pattern + "'");
  }
  void reset(const std::string& name, const std::string& state = "") const {
    mayfly::reset(name, state, api);
  }
  void save(const std::string& name, const std::string& state) const {
    mayfly::save(name, state, api);
  }
  /// The body, and then the status.
  [[nodiscard]] std::string http(const std::string& method, const std::string& path) const {
    return run({"curl", "-s", "--noproxy", "*", "-w", "%{http_code}", "-X", method,
                api + "/databases" + path})
        .output;
  }
};

using Recycled = Resettable<pool::IsolationMethod::recycle>;
using Cloned = Resettable<pool::IsolationMethod::clone>;

TEST_CASE_TEMPLATE("a reset keeps the name, and ends the connections", Server, Recycled, Cloned) {
  const Server server;
  const Database leased(server.api);
  const Database further(server.api, {.database = "other"});
  const std::map<std::string, std::string> fixtures{{"test", "1"},        {"other", "70"},
                                                    {"test__a", "1"},     {"other__é '", "70"},
                                                    {leased.name(), "1"}, {further.name(), "70"}};
  for (const auto& [name, rows] : fixtures) {
    CAPTURE(name);
    server.reset(name);
    postgres::Connection open = server.connect(name);
    open.query(insert_row + "; CREATE TABLE u (); COMMIT; BEGIN; DELETE FROM t");
    server.reset(name);
    CHECK_THROWS_AS(open.query("SELECT"), Error);
    CHECK(server.ask(name, "CREATE TABLE u (); SELECT current_database()") == name);
    CHECK(server.ask(name, rows_of_t) == rows);
  }
  CHECK(server.ask("test", insert_row) == "2");
}

TEST_CASE_TEMPLATE("a saved state holds what was committed", Server, Recycled, Cloned) {
  const Server server;
  postgres::Connection open = server.connect("test");
  open.query(insert_row + "; ALTER DATABASE test SET work_mem = '9MB'; CREATE TEMP TABLE p ()");
  open.query("BEGIN; " + insert_row);
  const std::string state = "logged in/é & more";
  server.save("test", state);
  CHECK(server.ask("test", rows_of_t) == "1 2");
  server.connect("test").query("DROP TABLE t");

  const Database fresh(server.api, {.state = state});
  server.reset("test", state);
  server.reset("other", state);
  for (const std::string& name : {fresh.name(), std::string("test"), std::string("other")}) {
    CHECK(server.ask(name, rows_of_t) == "1 2");
    CHECK(server.ask(name, insert_row) == "4");
    CHECK(server.ask(name, "SHOW work_mem") == "9MB");
    CHECK(server.ask(name, "SELECT count(*) FROM pg_class WHERE relname = 'p'") == "0");
  }
  server.save(fresh.name(), state);
  server.reset("other", state);
  CHECK(server.ask("other", rows_of_t) == "1 2 4");
  server.reset("other");
  server.reset(fresh.name());
  CHECK(server.ask("other", rows_of_t) == "70");
  CHECK(server.ask(fresh.name(), rows_of_t) == "1");
  // The state that was replaced goes once no database is a copy of it.
  server.reset("test");
  CHECK(eventually([&] { return std::stoi(server.count_like("^mayfly_state")) <= 1; }));
}

TEST_CASE_FIXTURE(Recycled, "a reset copes with what clients did to the name") {
  reset("test");
  connect("postgres").query("ALTER DATABASE test RENAME TO mine");
  CHECK(ask("mine", insert_row) == "2");
  reset("test");
  connect("postgres").query("DROP DATABASE test");
  reset("test");
  CHECK(ask("test", rows_of_t) == "1");
  connect("postgres").query("DROP DATABASE test");
  connect("postgres").query("CREATE DATABASE test");
  reset("test");
  CHECK(ask("test", rows_of_t) == "1");
  CHECK(ask("mine", rows_of_t) == "1 2");

  CHECK_CONTAINS(http("POST", "/mine/reset"), "has no fixtures");
  save("mine", "two");
  connect("mine").query(insert_row);
  reset("mine", "two");
  CHECK(ask("mine", rows_of_t) == "1 2");
}

TEST_CASE_FIXTURE(Recycled, "a client that connects during resets never sees an earlier test") {
  std::atomic<int> finished = 0;
  parallel_for(3, 3, [&](size_t worker) {
    for (int round = 1; worker == 0 && round <= 40; ++round) {
      connect("test").query(fmt::format("INSERT INTO t VALUES ({})", 100 + round));
      reset("test");
      finished = round;
    }
    while (finished < 40) {
      std::string newest;
      int before = 0;
      try {
        postgres::Connection reader = connect("test");
        before = finished;
        newest = reader.query_value("SELECT max(id) FROM t");
      } catch (const Error&) {
        continue;
      }
      if (newest != "1" && std::stoi(newest) <= 100 + before) throw Error("saw row {}", newest);
    }
  });
  CHECK(ask("test", rows_of_t) == "1");
}

TEST_CASE_FIXTURE(Recycled, "a named database lasts until it is dropped") {
  reset("test__w1");
  connect("test__w1").query(insert_row);
  save("test__w2", "made by the save");
  CHECK(ask("test__w1", rows_of_t) == "1 2");
  CHECK(http("DELETE", "/test__w1") == "204");
  CHECK(count_like("^test__") == "1");
  CHECK(http("DELETE", "/test__w1").ends_with("404"));

  for (int number = 0; number < 30; ++number) {
    reset(fmt::format("test__{}", number));
    connect("postgres").query(fmt::format("DROP DATABASE test__{}", number));
  }
  CHECK(eventually([&] { return list_names(pool::slots_folder(sandbox.cluster())).size() < 10; }));
}

TEST_CASE_FIXTURE(Recycled, "the databases of the last ten failed tests are kept") {
  Database leased(api);
  connect(leased.name()).query("INSERT INTO t VALUES (5)");
  CHECK_CONTAINS(leased.keep("Suite/test_a.py::test_A[é]"),
                 "psql -d failed_1_suite_test_a_py_test_a`");
  CHECK(ask("failed_1_suite_test_a_py_test_a", rows_of_t) == "1 5");

  std::string name;
  for (int number = 10; number < 21; ++number) {
    connect("test").query(fmt::format("INSERT INTO t VALUES ({})", number));
    const std::string answer = http("POST", "/test/reset?keep=" + std::string(99, 'x'));
    REQUIRE(answer.ends_with("\n200"));
    name = json_value(split(answer, '\n').front(), "/name");
    CHECK(ask(name, rows_of_t) == fmt::format("1 {}", number));
  }
  CHECK(count_like("^failed_") == "10");
  CHECK(count_like("^failed_[12]_") == "0");
  CHECK(http("POST", "/" + name + "/reset").ends_with("400"));
  CHECK(http("DELETE", "/" + name) == "204");
  CHECK(count_like("^failed_") == "9");
}

TEST_CASE_FIXTURE(Recycled,
                  "a request that names the wrong thing is told so, and changes nothing") {
  connect("test").query(insert_row);
  save("test", "logged_in");
  const std::vector<std::array<std::string, 3>> requests{
      {"/test/reset?to=loged_in", "did you mean logged_in", "404"},
      {"/test/reset?too=logged_in", "it takes to, keep", "400"},
      {"/test/reset?to=", "needs a value", "400"},
      {"/test/reset?to=%0", "hexadecimal", "400"},
      {"/test%00x/reset", "hexadecimal", "400"},
      {"/test/save", "?as=NAME", "400"},
      {"/tset/reset", "no database tset", "404"},
      {"/tset/save?as=x", "no database tset", "404"},
      {"/postgres/reset?to=logged_in", "belongs to the server", "400"},
      {"/template0/reset?to=logged_in", "belongs to the server", "400"},
      {"/test__" + std::string(58, 'x') + "/reset", "allows 63", "400"},
      {"?database=third", "test, other", "404"},
      {"?from=nothing", "no state", "404"}};
  for (const auto& [path, message, status] : requests) {
    const std::string answer = http("POST", path);
    CHECK_CONTAINS(answer, message);
    CHECK_MESSAGE(answer.ends_with(status), answer);
  }
  connect("test").query("BEGIN; PREPARE TRANSACTION 'p'");
  CHECK_CONTAINS(http("POST", "/test/save?as=x"), "has a prepared transaction");
  CHECK(ask("test", rows_of_t) == "1 2");
}

TEST_CASE_FIXTURE(Project, "mayfly save and mayfly reset work on the shell's database") {
  write("seed.sql", "CREATE TABLE t AS SELECT 1 AS id");
  write("tests.sh", R"(
    rows() { psql -XAtc 'SELECT sum(id) FROM t' "$@"; }
    psql -Xqc 'INSERT INTO t VALUES (10)'; mayfly save eleven
    psql -Xqc 'INSERT INTO t VALUES (100)'; mayfly reset eleven; rows
    mayfly exec --fresh -- sh -c 'mayfly reset eleven; psql -XAtc "SELECT max(id) FROM t"'
    mayfly reset --database "${PGDATABASE}__a"; rows -d "${PGDATABASE}__a"
    mayfly reset; rows
    mayfly reset twelve || echo $?
    mayfly save || echo $?)");
  for (const char* option : {"--socket", "--database=postgres"}) {
    const Outcome outcome = mayfly({"run", option, "--fixture=seed.sql", "sh", "-e", "tests.sh"});
    CHECK_MESSAGE(outcome.output == "11\n10\n1\n1\n125\n125\n", outcome.errors);
    CHECK_CONTAINS(outcome.errors, "no state is saved as twelve");
  }
}

}  // namespace
}  // namespace mayfly::testing
