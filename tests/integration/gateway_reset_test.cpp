#include <future>

#include "integrations/cpp/mayfly/database.hpp"
#include "pool/pool.hpp"
#include "support/gateway_server.hpp"

namespace mayfly::testing {
namespace {

using postgres::Connection;

constexpr const char* add_row = "INSERT INTO t (v) VALUES ('new') RETURNING id";
constexpr const char* count_rows = "SELECT count(*) FROM t";

TEST_CASE_FIXTURE(EachServer, "a reset undoes rows, sequences and DDL for every connection") {
  for (int round = 0; round < 4; ++round) {
    CHECK(session.query_value(add_row) == "2");
    session.query("CREATE TABLE extra (); ALTER TABLE t DROP v");
    if (round % 2 == 0) {
      reset();
    } else {
      mayfly::reset(endpoint.database, "", api_of(sandbox));
    }
    CHECK(other.query("TABLE t") == postgres::Rows{{"1", "seed"}});
    CHECK(session.query_value("SELECT current_database()") == endpoint.database);
  }
}

TEST_CASE_FIXTURE(EachServer, "a session keeps its settings, role and prepared statements") {
  session.query(R"(
    SET app.tenant = 'it''s é'; SET work_mem = '9MB'; SET search_path = "a, b", public;
    SET DateStyle = German; SET log_min_duration_statement = 98765;
    SELECT 1; PREPARE "Sum" (int) AS SELECT count(*) + $1 FROM t; PREPARE spare AS SELECT 2;
    SET SESSION AUTHORIZATION reader)");
  session.query("SELECT set_config($1, 'bound', false)", {"other.name"});
  const std::string look = R"(
    SELECT current_user, session_user, current_setting('work_mem'), current_setting('search_path'),
      current_setting('app' || '.tenant'), current_setting('other' || '.name'))";
  const postgres::Rows before = session.query(look);
  for (int round = 0; round < 2; ++round) {
    other.query(add_row);
    reset();
    reset();
    CHECK(session.query(look) == before);
    CHECK(session.reported("DateStyle") == "German, DMY");
    CHECK(session.query_value("EXECUTE \"Sum\"(10)") == "11");
  }
  session.query("DEALLOCATE spare; RESET SESSION AUTHORIZATION");
  reset();
  CHECK(session.query_value("SHOW log_min_duration_statement") == "98765ms");
  CHECK(session.query("SELECT name FROM pg_prepared_statements") == postgres::Rows{{"Sum"}});
  session.query("RESET ALL");
  CHECK(session.query_value("SHOW work_mem") == other.query_value("SHOW work_mem"));
}

TEST_CASE_FIXTURE(EachServer, "a custom setting is kept however its name was put together") {
  session.query(R"(
    SELECT set_config('pieces.n' || n, 'v' || n, false) FROM generate_series(1, 3000) n;
    SELECT set_config('pieces.' || chr(233), 'accented', false); SET client_encoding = LATIN1)");
  reset();
  CHECK(session.query(R"(
    SELECT count(*), current_setting('pieces.' || chr(233)) FROM generate_series(1, 3000) n
    WHERE current_setting('pieces.n' || n) = 'v' || n)") == postgres::Rows{{"3000", "accented"}});
}

TEST_CASE_FIXTURE(EachServer, "a setting of unknown duration is not dropped in silence") {
  session.query(
      fmt::format("BEGIN; {}; SELECT set_config('app.' || 'maybe', 'a', false)", add_row));
  session.query("SELECT mayfly_reset()");
  CHECK_CONTAINS(error_of(session, "SELECT 1"),
                 "the setting app.maybe beyond the open transaction");
}

TEST_CASE_FIXTURE(EachServer, "it does not keep the settings that a test gave the database") {
  for (const char* setting : {"app.given = 'a'", "app.own = 'a'", "work_mem = 777"}) {
    other.query(fmt::format("ALTER DATABASE {} SET {}", endpoint.database, setting));
  }
  for (const char* opening : {"", "BEGIN; SELECT 1"}) {
    Connection late(endpoint);
    late.query("SET app.own = 'b'");
    CHECK(late.query_value("SELECT current_setting('app.given')") == "a");
    late.query(opening);
    other.query("SELECT mayfly_save('given'); SELECT mayfly_reset()");
    CHECK(late.query("SELECT current_setting('app.given', true) IS NULL, current_setting("
                     "'app.own'), current_setting('work_mem')") ==
          postgres::Rows{{"t", "b", "4MB"}});
    other.query("SELECT mayfly_reset('given')");
  }
}

TEST_CASE_FIXTURE(ReplacingServer, "a role that has used up its connections is carried") {
  other.query("CREATE ROLE limited LOGIN CONNECTION LIMIT 2");
  postgres::Endpoint limited = endpoint;
  limited.user = "limited";
  Connection first(limited);
  for (int round = 0; round < 10; ++round) first.query("LISTEN a; SELECT mayfly_reset()");
  Connection second(limited);
  CHECK_CONTAINS(refusal_of(limited), "too many connections");
  for (int round = 0; round < 10; ++round) {
    reset();
    CHECK(second.query_value("SELECT user") == first.query_value("SELECT user"));
  }
  other.query("ALTER ROLE limited NOLOGIN; SELECT mayfly_reset(); SELECT mayfly_reset()");
  CHECK_CONTAINS(error_of(second, "SELECT"), "cannot go on after mayfly_reset");
}

TEST_CASE_FIXTURE(EachServer, "a session keeps what a function set up for it") {
  // The gateway has seen this session's settings stay the same.
  for (int round = 0; round < 3; ++round) session.query("SELECT 1; SELECT mayfly_reset()");
  session.query("SELECT log_in(), log_in(), pg_advisory_lock_shared(-1, 2)");
  reset();
  CHECK(other.query_value("SELECT pg_try_advisory_lock(-7) OR pg_try_advisory_lock(-1, 2)") == "f");
  CHECK(session.query("SELECT current_setting('inner' || '.user'), "
                      "current_setting('lock_timeout'), pg_listening_channels()") ==
        postgres::Rows{{"ann", "7s", "inner_channel"}});
  CHECK(session.query("SELECT pg_advisory_unlock(-7) FROM generate_series(1, 3)") ==
        postgres::Rows{{"t"}, {"t"}, {"f"}});
}

TEST_CASE_FIXTURE(EachServer, "a listener hears what is sent as soon as a reset has returned") {
  gateway::Backend listener = raw_client();
  listener.query("LISTEN \"A b\"");
  for (int round = 0; round < 5; ++round) {
    other.query(fmt::format("SELECT mayfly_reset(); NOTIFY \"A b\", 'round {}'", round));
    listener.answer("A");
    CHECK_CONTAINS(listener.take_notifications(), fmt::format("round {}", round));
  }
}

TEST_CASE_FIXTURE(GatewayServer, "it also hears what is committed while a save waits") {
  gateway::Backend listener = raw_client();
  listener.query("LISTEN jobs");
  session.query("BEGIN; NOTIFY jobs, 'late'");
  session.send("SELECT pg_sleep(0.2); COMMIT");
  other.query("SELECT mayfly_save('heard')");
  session.collect();
  listener.query("");
  CHECK_CONTAINS(listener.take_notifications(), "late");
}

TEST_CASE_FIXTURE(EachServer, "what cannot be carried fails the next statement, once") {
  session.query("CREATE TEMP TABLE t (); DECLARE held CURSOR WITH HOLD FOR SELECT 1");
  session.query("CREATE ROLE passing; SET ROLE passing");
  other.query("DROP ROLE passing");
  reset();
  reset();
  const std::string error = error_of(session, count_rows);
  for (const char* part : {"55000 mayfly_reset", "temporary table", "cursor held"}) {
    CHECK_CONTAINS(error, part);
  }
  CHECK(session.query_value(count_rows) == "1");
}

TEST_CASE_FIXTURE(EachServer, "a transaction that has written is lost, and cannot commit") {
  std::array sessions{Connection(endpoint), Connection(endpoint), Connection(endpoint)};
  for (auto& writer : sessions) writer.query(std::string("BEGIN; SET work_mem = 777;") + add_row);
  session.query("BEGIN ISOLATION LEVEL REPEATABLE READ; TABLE t");
  reset();
  CHECK_CONTAINS(error_of(sessions[0], "COMMIT"), "40000 mayfly_reset");
  CHECK_CONTAINS(error_of(sessions[1], add_row), "40000 mayfly_reset");
  CHECK_CONTAINS(error_of(sessions[1], add_row), "25P02");
  CHECK_CONTAINS(error_of(session, count_rows), "40000 mayfly_reset");
  sessions[1].query("ROLLBACK");
  sessions[2].query("ROLLBACK");
  for (auto& writer : sessions) {
    CHECK(writer.query_value(count_rows) == "1");
    CHECK(writer.query_value("SHOW work_mem") != "777kB");
  }
}

TEST_CASE_FIXTURE(GatewayServer, "so is one that has written by the protocol's function call") {
  constexpr std::uint32_t lo_creat = 957;
  gateway::Backend client = raw_client();
  client.query("BEGIN");
  client.peer().send(gateway::Writer(gateway::request::function_call)
                         .int32(lo_creat)
                         .int16(0)
                         .int16(1)
                         .value("0")
                         .int16(0)
                         .done());
  REQUIRE_FALSE(client.answer().error);
  reset();
  CHECK(client.query("COMMIT").error.value_or(gateway::ErrorFields())['C'] == "40000");
}

TEST_CASE_FIXTURE(EachServer, "a transaction that has only read goes on") {
  session.query("LISTEN a");
  session.query("BEGIN; SELECT set_config('app.local', 'yes', true) FROM t");
  reset();
  reset();
  CHECK(session.query_value("SHOW app.local") == "yes");
  session.query(add_row);
  session.query("ROLLBACK");
  CHECK(session.query("SELECT count(*), current_setting('app.local') FROM t") ==
        postgres::Rows{{"1", ""}});
}

TEST_CASE_FIXTURE(EachServer, "the caller stays in the transaction that its driver began") {
  session.query(std::string("BEGIN; SET work_mem = 777;") + add_row);
  CHECK_CONTAINS(error_of(session, "SAVEPOINT s; SELECT mayfly_save('open')"), "25001");
  session.query("ROLLBACK TO s; SELECT set_config('app.kept', 'yes', false)");
  session.query("SELECT mayfly_reset()");
  CHECK(session.query_value(add_row) == "2");
  CHECK(other.query_value(count_rows) == "1");
  session.query("COMMIT");
  CHECK(other.query_value(count_rows) == "2");
  CHECK(session.query_value("SHOW work_mem") == "777kB");
  CHECK(session.query_value("SHOW app.kept") == "yes");
  CHECK_CONTAINS(error_of(session, "BEGIN; SAVEPOINT s; SELECT mayfly_reset(); RELEASE s"),
                 "as mayfly_reset");
}

TEST_CASE_FIXTURE(EachServer, "a statement gets a moment to end, and is then cancelled") {
  Connection slow(endpoint);
  session.send("SELECT 'done' FROM pg_sleep(0.1)");
  slow.send("SELECT pg_sleep(600)");
  REQUIRE(eventually([&] {
    return !other.query("SELECT FROM pg_stat_activity WHERE query = 'SELECT pg_sleep(600)'")
                .empty();
  }));
  reset();
  CHECK(session.collect() == postgres::Rows{{"done"}});
  CHECK_THROWS_WITH(slow.collect(), doctest::Contains("mayfly_reset"));
  CHECK(slow.query_value(count_rows) == "1");
}

TEST_CASE_FIXTURE(EachServer, "pollers and other callers survive a run of resets") {
  const int resets = std::stoi(inherited_variable("MAYFLY_CYCLES").value_or("60"));
  std::atomic<bool> is_over = false;
  const auto poll = [&](const std::vector<std::string>& statements) {
    return std::async(std::launch::async, [&, statements] {
      Connection poller(endpoint);
      int rounds = 0;
      for (; !is_over || rounds == 0; ++rounds) {
        for (const auto& sql : statements) poller.query(sql);
      }
      return rounds;
    });
  };
  std::array pollers{
      poll({count_rows}),
      poll({"BEGIN", "SELECT FROM t FOR UPDATE SKIP LOCKED", "UPDATE t SET v = v", "COMMIT"}),
      poll({"LISTEN jobs", "SELECT pg_try_advisory_lock(1)", "SELECT pg_advisory_unlock_all()"}),
      poll({"LISTEN jobs", "SELECT pg_try_advisory_lock(1)", "SELECT mayfly_reset()",
            "DISCARD ALL"})};
  std::string failure;
  for (int round = 0; round < resets && failure.empty(); ++round) {
    failure = error_of(session, "INSERT INTO t VALUES (99); SELECT mayfly_reset()");
  }
  is_over = true;
  CHECK(failure == "");
  for (auto& poller : pollers) CHECK(poller.get() > 0);
}

TEST_CASE_FIXTURE(EachServer, "a saved state has its unlogged rows and sequences") {
  session.query("INSERT INTO u DEFAULT VALUES; SET app.kept = 1");
  CHECK(session.query_value("SELECT mayfly_save($1)", {"it_is"}) == "it_is");
  CHECK(session.query_value("SHOW app.kept") == "1");
  Connection elsewhere(endpoint.with_database(endpoint.database + "__b"));
  for (int round = 0; round < 3; ++round) {
    elsewhere.query("SELECT mayfly_reset('it_is')");
    elsewhere.query("INSERT INTO u DEFAULT VALUES");
    CHECK(elsewhere.query("TABLE u") == postgres::Rows{{"1"}, {"2"}});
  }
  CHECK_CONTAINS(error_of(elsewhere, "SELECT mayfly_reset('unknown')"), "42704");
  elsewhere.query("SELECT mayfly_reset()");
  CHECK(elsewhere.query("TABLE u").empty());
}

TEST_CASE_FIXTURE(GatewayServer, "mayfly_keep resets, and keeps what the test left") {
  session.query(add_row);
  Connection kept(endpoint.with_database(other.query_value("SELECT mayfly_keep('a test')")));
  CHECK(kept.query_value(count_rows) == "2");
  CHECK(session.query_value(count_rows) == "1");
}

TEST_CASE_FIXTURE(ReplacingServer, "a named database lasts until it is dropped") {
  const postgres::Endpoint named = endpoint.with_database(endpoint.database + "_2");
  for (const char* drop : {"DROP DATABASE {}", "SELECT mayfly_drop('{}')"}) {
    CHECK(Connection(named).query_value(add_row) == "2");
    Connection idle(named);
    CHECK(idle.query_value(count_rows) == "2");
    idle.query("SELECT mayfly_reset()");
    session.query(fmt::format(fmt::runtime(drop), named.database));
    CHECK(error_of(idle, count_rows) != "");
  }
  CHECK_CONTAINS(refusal_of(endpoint.with_database("unknown__x")), "does not exist");
  // Cut short, the names of two tests could lead to one database.
  CHECK_CONTAINS(refusal_of(endpoint.with_database("test__" + std::string(58, 'x'))), "allows 63");
}

TEST_CASE_FIXTURE(GatewayServer, "one that was rewound is dropped under its sessions by force") {
  const postgres::Endpoint named = endpoint.with_database(endpoint.database + "_2");
  for (const char* drop : {"DROP DATABASE {} WITH (FORCE)", "SELECT mayfly_drop('{}')"}) {
    Connection idle(named);
    idle.query("SELECT mayfly_reset()");
    CHECK(idle.query_value(add_row) == "2");
    session.query(fmt::format(fmt::runtime(drop), named.database));
    CHECK(error_of(idle, count_rows) != "");
    CHECK(Connection(named).query_value(count_rows) == "1");
  }
}

TEST_CASE_FIXTURE(EachServer, "each of several databases goes back to its own fixtures") {
  session.query(add_row);
  for (const char* name : {"reports", "reports__a"}) {
    Connection reports(endpoint.with_database(name));
    reports.query("UPDATE totals SET n = 2; SELECT mayfly_reset()");
    CHECK(reports.query("SELECT n, current_database() FROM totals") == postgres::Rows{{"1", name}});
  }
  CHECK(session.query_value(count_rows) == "2");
}

TEST_CASE("a database that was reclaimed is an error to connect to, and one in use is spared") {
  sandbox::Sandbox sandbox(gateway_options());
  const auto named = [&](size_t number) {
    return sandbox.endpoint().with_database(fmt::format("test__{}", number));
  };
  Connection idle(named(0));
  idle.query(std::string(add_row) + "; SELECT mayfly_save('own')");
  for (size_t number = 1; number <= pool::most_pool_databases; ++number) {
    REQUIRE(refusal_of(named(number)) == "");
  }
  CHECK_CONTAINS(refusal_of(named(1)), "dropped to make room");
  CHECK(idle.query_value(count_rows) == "2");
}

TEST_CASE_FIXTURE(GatewayServer, "a call that the gateway does not take fails and says why") {
  session.query(add_row);
  for (const char* sql : {"SELECT 1, mayfly_reset()", "DO $$ BEGIN PERFORM mayfly_reset(); END $$",
                          "SELECT mayfly_save()", "SELECT mayfly_reset() WHERE false"}) {
    CHECK_CONTAINS(error_of(session, sql), "statement of its own");
  }
  CHECK_CONTAINS(error_of(session, "SELECT 1 / 0; SELECT mayfly_reset()"), "22012");
  CHECK(session.query_value(count_rows) == "2");
}

}  // namespace
}  // namespace mayfly::testing
