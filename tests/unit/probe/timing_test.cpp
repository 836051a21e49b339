#include <memory>
#include <random>

#include "probe/libraries/timing_session.hpp"
#include "support/project.hpp"

namespace mayfly::testing {
namespace {

using namespace std::string_literals;
using probe::Work;

std::string shape(const std::string& sql) {
  std::vector<char> room(sql.size());
  return std::string(probe::StatementShape(sql, room).text());
}

TEST_CASE("a statement is counted without its constants") {
  for (const auto& [sql, text] : std::vector<std::pair<std::string, std::string>>{
           {" SELECT  a1\n FROM t2 -- why\n WHERE n = -1.5; ", "SELECT a1 FROM t2 WHERE n = ?"},
           {"select 'it''s', E'\\'', $12 /* span=7 */", "select ?"},
           {"select date'x' where n in (1, 2,3)", "select date? where n in (?)"},
           {"insert into t values (1, 'a'), (2, 'b'),(3, 'c')", "insert into t values (?)"},
           {R"(SAVEPOINT "s140234_x12")", R"(SAVEPOINT "s?")"},
           {"select größe, 'cut off", "select größe, ?"}}) {
    CHECK(shape(sql) == text);
  }
}

TEST_CASE("any text has a shape that is no longer") {
  const std::vector<std::string> pieces{"'", "E'", "\\", "--", "/*", "*/", "$", "1", "a",    "(",
                                        ")", ", ", "-",  "\n", "?",  ";",  "é", " ", "12345"};
  std::mt19937 random(1);
  for (int i = 0; i < 3000; ++i) {
    std::string sql;
    for (auto count = random() % 14; count > 0; --count) sql += pieces[random() % pieces.size()];
    CHECK_MESSAGE(shape(sql).size() <= sql.size(), sql);
  }
}

TEST_CASE("time that processes share counts once") {
  probe::BusyTime busy{};
  busy.enter(100);
  busy.enter(140);
  busy.leave(150);
  busy.leave(200);
  busy.enter(1000);
  busy.leave(1030);
  CHECK(busy.total() == 130);
}

std::string framed(const std::string& type, const std::string& body) {
  std::string length;
  for (const int shift : {24, 16, 8, 0}) length += static_cast<char>((body.size() + 4) >> shift);
  return type + length + body;
}

std::string completion(const std::string& tag, const std::string& state = "I") {
  return framed("C", tag + '\0') + framed("Z", state);
}

/// A backend's session with a made-up clock, fed in pieces of random sizes.
struct Conversation {
  explicit Conversation(const std::string& parameters = "", unsigned seed = 0) : random(seed) {
    session->accept(*tallies, now);
    exchange(framed("", "\0\3\0\0"s + parameters + "user\0me\0\0"s), 5, framed("Z", "I"));
  }

  void exchange(std::string_view request, probe::Nanoseconds work, std::string_view reply) {
    for (size_t size = 0; !request.empty(); request.remove_prefix(size)) {
      size = 1 + random() % request.size();
      session->pause(now);
      session->received(request.substr(0, size));
      session->resume(now);
    }
    session->pause(now += work);
    for (size_t size = 0; !reply.empty(); reply.remove_prefix(size)) {
      // A single byte is how the server answers a request for encryption.
      size = std::min(reply.size(), 2 + random() % reply.size());
      session->sending(reply.substr(0, size), now);
    }
    now += 1000;
  }

  void query(const std::string& sql, probe::Nanoseconds work, const std::string& reply) {
    exchange(framed("Q", sql + '\0'), work, reply);
  }

  /// "count, time".
  [[nodiscard]] std::string of(Work work) const {
    const probe::Tally& tally = tallies->work.at(static_cast<size_t>(work));
    return fmt::format("{}, {}", tally.count.load(), tally.time.load());
  }

  [[nodiscard]] std::string of(const std::string& text) const {
    for (const auto& entry : tallies->statements) {
      if (entry.hash == 0 || entry.text.data() != text) continue;
      return fmt::format("{}, {}", entry.tally.count.load(), entry.tally.time.load());
    }
    return "none";
  }

  std::mt19937 random;
  probe::Nanoseconds now = 1;
  std::unique_ptr<probe::Tallies> tallies = std::make_unique<probe::Tallies>();
  std::unique_ptr<probe::Session> session = std::make_unique<probe::Session>();
};

TEST_CASE("a conversation gives the same tallies however it is cut up") {
  for (unsigned seed = 0; seed < 20; ++seed) {
    Conversation talk("", seed);
    talk.query("begin", 1, completion("BEGIN", "T"));
    talk.query("truncate t", 20, completion("TRUNCATE TABLE", "T"));
    talk.query("commit", 300, completion("COMMIT"));
    talk.exchange(framed("P", "s\0select $1\0\0\0"s) + framed("S", ""), 7, framed("Z", "I"));
    const std::string call = framed("B", "\0s\0"s + std::string(9000, 'Q')) + framed("S", "");
    talk.exchange(call + call, 40, framed("D", "CZ") + completion("SELECT 1"));
    talk.session->resume(talk.now);
    talk.exchange("", 500, completion("SELECT 1"));
    talk.query("commit", 2, completion("COMMIT"));
    CHECK(talk.of(Work::connect) == "1, 5");
    CHECK(talk.of(Work::truncate) == "1, 320");
    CHECK(talk.of(Work::commit) == "3, 3");
    CHECK(talk.of(Work::query) == "2, 547");
    CHECK(talk.of("select ?") == "2, 547");
    CHECK(talk.of("commit") == "2, 302");
  }
}

TEST_CASE("what mayfly does in a session of the tests is its own") {
  Conversation talk("user\0/* mayfly */\0"s);
  talk.query("/* mayfly */ select 1", 30, completion("SELECT 1"));
  talk.query("select 2", 400, completion("SELECT 1"));
  CHECK(talk.of(Work::connect) == "0, 0");
  CHECK(talk.of(Work::own) == "1, 35");
  CHECK(talk.of(Work::query) == "1, 400");
  CHECK(talk.tallies->in_sessions.total() == 400);
}

TEST_CASE("the long statements outlast any number of short ones") {
  Conversation talk;
  talk.query("select early", 1000, completion("SELECT 1"));
  for (int i = 0; i < 20'000; ++i) {
    talk.query(fmt::format("select a{}.b{}", i / 500, i % 500), 1, completion("SELECT 1"));
  }
  talk.query("select late", 1000, completion("SELECT 1"));
  CHECK(talk.of("select early") == "1, 1000");
  CHECK(talk.of("select late") == "1, 1000");
  CHECK(talk.of(Work::query) == "20002, 22000");
  CHECK(talk.tallies->dropped_statements > 0);
}

TEST_CASE("the pauses inside a migration are told from the tests between two") {
  Conversation talk;
  talk.now = 5'000'000'000;
  talk.query("create table a ()", 10, completion("CREATE TABLE"));
  talk.query("create table b ()", 10, completion("CREATE TABLE"));
  for (int i = 0; i < 30; ++i) talk.query("select 1", 1, completion("SELECT 1"));
  talk.query("drop table a", 10, completion("DROP TABLE"));
  CHECK(talk.tallies->ddl_pauses == 1000);
}

}  // namespace
}  // namespace mayfly::testing
