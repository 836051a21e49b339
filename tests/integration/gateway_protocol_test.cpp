#include <sys/socket.h>
#include <unistd.h>

#include <random>

#include "os/listener.hpp"
#include "postgres/access.hpp"
#include "support/gateway_server.hpp"

namespace mayfly::testing {
namespace {

using namespace gateway;

std::string bind_message(const std::string& statement) {
  return Writer(request::bind).text("").text(statement).int16(0).int16(0).int16(0).done();
}

const std::string execute_message = Writer(request::execute).text("").int32(0).done();
const std::string sync_message = Writer(request::sync).done();

/// The replies up to ReadyForQuery: their types, with the rows and the SQLSTATEs.
std::string replies_to(Backend& client, const std::string& messages) {
  Peer& peer = client.peer();
  peer.send(messages);
  std::string replies;
  for (char type = 0; type != reply::ready;) {
    peer.await_input(header_size, Seconds(60));
    const size_t size = read_header(peer.input()).value_or(Header{}).size;
    peer.await_input(size, Seconds(60));
    const std::string_view message = peer.take(size);
    replies += type = message.front();
    if (type == reply::error) replies += read_error(message.substr(header_size))['C'];
    if (type == reply::data_row) replies += message.substr(header_size + 6);
    if (type == reply::ready) replies += message.back();
  }
  return replies;
}

/// Messages up to a Sync or a Query, which leave the data as it is.
std::string random_batch(std::mt19937& random) {
  const auto pick = [&](const std::vector<std::string>& choices) {
    return choices[random() % choices.size()];
  };
  const auto sql = [&] {
    return pick({"TABLE t", "SELECT 1 / (id - 1) FROM t", "nonsense", "", "SHOW work_mem",
                 "SET work_mem = 999", "RESET ALL", "DEALLOCATE a", "DEALLOCATE ALL", "BEGIN",
                 "ROLLBACK", "COPY t TO STDOUT", "DO $$ BEGIN RAISE NOTICE 'hello'; END $$"});
  };
  if (random() % 4 == 0) return query_message(sql());
  std::string batch;
  for (auto left = random() % 4; left > 0; --left) {
    const std::string name = pick({"a", "b"});
    const std::string close = Writer(request::close).byte('S').text(name).done();
    batch += pick({close + Parse{name, sql(), {}}.message(), close,
                   bind_message(name) + execute_message, bind_message(name) + execute_message,
                   Parse{"", sql(), {}}.message() + bind_message("") + execute_message,
                   Writer(request::describe).byte('S').text(name).done(),
                   Writer(request::flush).done()});
  }
  return batch + sync_message;
}

TEST_CASE_FIXTURE(EachServer, "random messages get the server's own replies, across resets") {
  std::mt19937 random(std::stoul(inherited_variable("MAYFLY_SEED").value_or("1")));
  Backend direct = raw_client_of(sandbox.server().admin("test"));
  Backend client = raw_client();
  const int batches = std::stoi(inherited_variable("MAYFLY_CYCLES").value_or("600"));
  for (int count = 0; count < batches; ++count) {
    const std::string batch = random_batch(random);
    const std::string expected = replies_to(direct, batch);
    INFO(count, ": ", percent_encode(batch));
    REQUIRE(replies_to(client, batch) == expected);
    if (expected.ends_with('I') && random() % 5 == 0) reset();
  }
}

TEST_CASE_FIXTURE(EachServer, "a prepared call takes its turn in a pipeline") {
  Backend client = raw_client();
  const auto run = [](const std::string& name) { return bind_message(name) + execute_message; };
  CHECK(replies_to(client,
                   Parse{"reset", "SELECT mayfly_reset()", {}}.message() +
                       Parse{"add", "INSERT INTO t DEFAULT VALUES RETURNING id", {}}.message() +
                       Parse{"", "SELECT 7", {}}.message() + sync_message) == "111ZI");
  const std::string was_reset = "2D" + endpoint.database + "C";
  CHECK(replies_to(client, run("add") + run("reset") + run("add") + run("") + sync_message) ==
        "2D2C" + was_reset + "2D2C2D7CZI");
  CHECK(replies_to(client, run("none") + run("reset") + sync_message) == "E26000ZI");
  CHECK(other.query_value("SELECT count(*) FROM t") == "2");
  CHECK(replies_to(client, query_message("DEALLOCATE reset")) == "CZI");
  CHECK(replies_to(client, run("reset") + sync_message) == "E26000ZI");
}

TEST_CASE_FIXTURE(EachServer, "a reset may come right behind a message that gets no reply") {
  Backend client = raw_client();
  const auto pid = [&] { return replies_to(client, query_message("SELECT pg_backend_pid()")); };
  client.query("SET app.tenant = 'kept'");
  for (const std::string& silent :
       {Writer(request::flush).done(), Writer(request::copy_done).done(),
        Writer(request::copy_data).bytes(std::string(100'000, 'x')).done()}) {
    const auto call = [&](const std::string& sql) {
      CHECK(replies_to(client, silent + query_message(sql)).ends_with("CZI"));
      CHECK(replies_to(client, query_message("SHOW app.tenant")) == "TDkeptCZI");
    };
    const std::string before = pid();
    call("SELECT mayfly_reset()");
    CHECK((pid() == before) == (&sandbox == &rewinding_server()));
    call("SELECT mayfly_save('after silence')");
  }
}

TEST_CASE_FIXTURE(EachServer, "an aborted transaction describes a carried statement") {
  Backend client = raw_client();
  replies_to(client, Parse{"clear", "DELETE FROM t WHERE id = $1", {}}.message() + sync_message);
  reset();
  client.query("BEGIN; SELECT 1 / 0");
  CHECK(replies_to(client, Writer(request::describe).byte('S').text("clear").done() +
                               sync_message) == "tnZE");
}

TEST_CASE_FIXTURE(GatewayServer, "a prepared statement whose result has changed is refused") {
  Backend client = raw_client();
  client.query("ALTER TABLE t ALTER id TYPE bigint");
  replies_to(client, Parse{"all", "TABLE t", {}}.message() + sync_message);
  reset();
  CHECK(replies_to(client, bind_message("all") + execute_message + sync_message) == "E0A000ZI");
}

TEST_CASE_FIXTURE(EachServer, "COPY and large messages pass, and the session is carried after") {
  Backend client = raw_client();
  client.peer().send(statement_messages("COPY t (v) FROM STDIN", {}));
  client.answer("G");
  const std::string large(5 << 20, 'x');
  CHECK(replies_to(client, Writer(request::copy_data).bytes(large).done() +
                               Writer(request::copy_done).done() + sync_message) == "CZI");
  CHECK((session.query_value("SELECT v FROM t WHERE v = $1", {large}) == large));
  CHECK(session.query_value("SELECT length('" + large + "')") == std::to_string(large.size()));
  reset();
  CHECK(replies_to(client, query_message("SELECT count(*) FROM t")) == "TD1CZI");
  CHECK(session.query_value("SELECT count(*) FROM t") == "1");
}

TEST_CASE_FIXTURE(GatewayServer, "a huge row takes little memory, on its way in and out") {
  constexpr size_t size = 128 << 20;
  const auto resident = [] {
    return std::stoul(split(read_file("/proc/self/statm"), ' ').at(1)) * getpagesize();
  };
  Backend client = raw_client();
  Peer& peer = client.peer();
  const std::string piece(1 << 16, 'x');
  const size_t before = resident();
  size_t most = 0;
  peer.send(query_message("COPY t (v) FROM STDIN"));
  client.answer("G");
  peer.send(request::copy_data + Writer(0).int32(size + 4).done().substr(4));
  for (size_t sent = 0; sent < size; sent += piece.size()) {
    peer.send(piece);
    peer.await_flush(Seconds(60));
    most = std::max(most, resident());
  }
  CHECK(replies_to(client, Writer(request::copy_done).done()) == "CZI");
  peer.send(query_message("SELECT v FROM t WHERE id = 2"));
  for (size_t received = 0; received < size; received += peer.take(size).size()) {
    peer.await_input(1, Seconds(60));
    most = std::max(most, resident());
  }
  CHECK(most < before + size / 4);
}

TEST_CASE_FIXTURE(GatewayServer, "a client that stops reading holds up its backend and no reset") {
  Backend client = raw_client();
  client.peer().send(query_message("SELECT repeat('x', 10000) FROM generate_series(1, 1e6)"));
  client.peer().flush();
  CHECK(eventually([&] {
    return !other.query("SELECT FROM pg_stat_activity WHERE wait_event = 'ClientWrite'").empty();
  }));
  reset();
  CHECK(session.query_value("SELECT count(*) FROM t") == "1");
}

TEST_CASE_FIXTURE(EachServer, "a cancel request follows a session to its new backend") {
  reset();
  session.send("SELECT pg_sleep(600)");
  CHECK(eventually([&] {
    session.cancel();
    return session.is_done(Seconds(0.01));
  }));
  CHECK_THROWS_WITH(session.collect(), doctest::Contains("user request"));
}

TEST_CASE_FIXTURE(GatewayServer, "replication connections pass") {
  for (const char* kind : {"true", "database"}) {
    postgres::ConnectionKeywords keywords = postgres::keywords_of(endpoint);
    keywords["replication"] = kind;
    CHECK(postgres::Connection(keywords).query("IDENTIFY_SYSTEM").size() == 1);
  }
}

TEST_CASE_FIXTURE(EachServer, "300 connections are carried") {
  std::vector<postgres::Connection> sessions;
  for (int number = 0; number < 300; ++number) {
    sessions.emplace_back(endpoint).query(fmt::format("SET app.number = {}", number));
  }
  reset();
  for (size_t number = 0; number < sessions.size(); number += 30) {
    CHECK(sessions[number].query_value("SHOW app.number") == std::to_string(number));
  }
}

TEST_CASE_FIXTURE(GatewayServer, "damaged messages end only their own connection") {
  std::mt19937 random(1);
  for (int count = 0; count < 60; ++count) {
    std::string bytes =
        Startup{.version = 3 << 16, .user = endpoint.user, .database = "test"}.packet() +
        random_batch(random) + random_batch(random);
    bytes[random() % bytes.size()] = static_cast<char>(random());
    Peer client(connect_to(fmt::format("{}/.s.PGSQL.{}", endpoint.host, endpoint.port)));
    client.send(bytes);
    client.flush();
    shutdown(client.fd(), SHUT_WR);
    CHECK_THROWS_AS(client.await_input(1 << 20, Seconds(60)), Disconnected);
    CHECK(client.has_ended());
  }
  CHECK(session.query_value("SELECT 1") == "1");
}

}  // namespace
}  // namespace mayfly::testing
