#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <doctest/doctest.h>
#include <libpq-fe.h>

#include <mayfly/database.hpp>
#include <memory>
#include <ostream>

namespace {

class Accounts {
 public:
  /// Without a URL, libpq goes by the PG* variables, which name this process's own database.
  explicit Accounts(const std::string& url = "") : connection_(PQconnectdb(url.c_str()), PQfinish) {
    REQUIRE_MESSAGE(total() == "1000", std::string(PQerrorMessage(connection_.get())));
  }

  /// The first value; where there is none, the command's tag or "refused".
  std::string run(const char* sql) {
    const std::unique_ptr<PGresult, decltype(&PQclear)> result(PQexec(connection_.get(), sql),
                                                               PQclear);
    if (PQresultStatus(result.get()) == PGRES_FATAL_ERROR) return "refused";
    return PQntuples(result.get()) > 0 ? PQgetvalue(result.get(), 0, 0) : PQcmdStatus(result.get());
  }

  std::string total() { return run("SELECT sum(balance) FROM accounts"); }

 private:
  std::unique_ptr<PGconn, decltype(&PQfinish)> connection_;
};

TEST_CASE_FIXTURE(Accounts, "deposit") {
  run("UPDATE accounts SET balance = balance + 5 WHERE name = 'cash'");
  CHECK(total() == "1005");
}

TEST_CASE_FIXTURE(Accounts, "overdraft") {
  CHECK(run("UPDATE accounts SET balance = balance - 101 WHERE name = 'cash'") == "refused");
}

TEST_CASE_FIXTURE(Accounts, "closing") {
  CHECK(run("DELETE FROM accounts") == "DELETE 2");
}

TEST_CASE_FIXTURE(Accounts, "migration") {
  CHECK(run("ALTER TABLE accounts RENAME balance TO cents") == "ALTER TABLE");
}

TEST_CASE_FIXTURE(Accounts, "replica") {
  run("TRUNCATE accounts");
  const mayfly::Database second;
  CHECK(Accounts(second.url()).total() == "1000");
}

}  // namespace
