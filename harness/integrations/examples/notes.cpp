// c++ -I ../cpp notes.cpp $(pkg-config --cflags --libs libpq) && mayfly run -- ./a.out

#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <doctest/doctest.h>
#include <libpq-fe.h>

#include <mayfly/database.hpp>
#include <memory>

namespace {

std::string add_note(const std::string& url) {
  const std::unique_ptr<PGconn, decltype(&PQfinish)> connection(PQconnectdb(url.c_str()), PQfinish);
  const std::unique_ptr<PGresult, decltype(&PQclear)> result(
      PQexec(connection.get(), "INSERT INTO notes (body) VALUES ('mine') RETURNING id"), PQclear);
  REQUIRE(PQntuples(result.get()) == 1);
  return PQgetvalue(result.get(), 0, 0);
}

TEST_CASE_FIXTURE(mayfly::Database, "a test starts from the fixtures") {
  CHECK(add_note(url()) == "2");
  CHECK(add_note(url()) == "3");
}

TEST_CASE("so does each database that it takes by itself") {
  const mayfly::Database first;
  const mayfly::Database second;
  CHECK(add_note(first.url()) == "2");
  CHECK(add_note(second.url()) == "2");
}

}  // namespace
