#include "support/gateway_server.hpp"

namespace mayfly::testing {
namespace {

postgres::Endpoint as_role(postgres::Endpoint endpoint, std::string user, std::string password) {
  endpoint.user = std::move(user);
  endpoint.password = std::move(password);
  return endpoint;
}

TEST_CASE("the gateway lets in whom the server would, and makes no database for anyone else") {
  sandbox::Sandbox sandbox(gateway_options());
  const postgres::Endpoint named = sandbox.endpoint().with_database("test__a");
  const std::vector<std::pair<std::string, std::string>> wrong{
      {named.user, "wrong"}, {"reader", named.password}, {"old", "wrong"},
      {"shut", "own"},       {"expired", "own"},         {"bare", "any"},
      {"none", "any"},       {"\xff'", "\xff'"}};
  for (const auto& [user, password] : wrong) {
    CHECK_CONTAINS(refusal_of(as_role(named, user, password)), "FATAL");
  }
  postgres::Connection main(sandbox.endpoint());
  CHECK(main.query("SELECT FROM pg_database WHERE datname = 'test__a'").empty());

  CHECK(refusal_of(as_role(named, "postgres", named.password)) == "");
  CHECK(refusal_of(as_role(named, "old", "own")) == "");
  postgres::Connection reader(as_role(named, "reader", "rêve ﬁn"));
  reader.query("SELECT mayfly_reset()");
  CHECK(reader.query_value("SELECT session_user") == "reader");

  main.query("ALTER ROLE old PASSWORD 'changed'");
  main.query("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = 'postgres'");
  CHECK(refusal_of(as_role(named, "old", "changed")) == "");
  CHECK_CONTAINS(refusal_of(as_role(named, "old", "own")), "password authentication failed");

  main.send("SELECT pg_sleep(600)");
  CHECK(sandbox.stop().value_or("") == "");
  CHECK_THROWS(main.collect());
}

TEST_CASE("a port that is taken is refused with the remedy") {
  const sandbox::Sandbox first(gateway_options());
  sandbox::SandboxOptions options = gateway_options();
  options.run.network.port = first.endpoint().port;
  CHECK_THROWS_WITH(sandbox::Sandbox{options}, doctest::Contains("another --port"));
}

TEST_CASE_FIXTURE(Project, "beyond loopback the gateway wants SCRAM, and keeps postgres out") {
  // A network namespace of the test's own has an address that is not loopback's.
  const std::string isolated =
      geteuid() == 0 ? "unshare --net" : "unshare --net --map-current-user --keep-caps";
  if (shell(isolated + " ip link set lo up").status != 0) {
    say_skipped("it needs iproute2 and a network namespace");
    return;
  }
  write("roles.sql", R"(SET client_min_messages = error; SET password_encryption = md5;
                        CREATE ROLE old LOGIN PASSWORD 'own';)");
  write("client.sh", R"(
    export PGHOST=192.0.2.1 PGDATABASE=test__a
    try() { env "$@" psql -XAtwc 'SELECT mayfly_reset()' 2>&1 | sed 's/.*FATAL: *//'; }
    try PGPASSWORD=wrong; try PGUSER=none; try PGUSER=postgres; try PGUSER=old
    psql -XAt -d test -c "SELECT count(*) FROM pg_database WHERE datname = 'test__a'"
    psql -XAt -d test -c "SELECT left(rolpassword, 18) FROM pg_authid WHERE rolname = user"
    try; try PGUSER=old PGPASSWORD=own)");
  const Outcome outcome = shell(isolated + R"( sh -ec 'ip link set lo up
    ip address add 192.0.2.1/32 dev lo
    mayfly run --gateway --listen "*" --user app --fixture roles.sql -- sh client.sh')");
  CHECK_MESSAGE(outcome.output == R"(password authentication failed for user "app"
password authentication failed for user "none"
postgres may log in only from the machine that mayfly runs on
password authentication failed for user "old"
0
SCRAM-SHA-256$4096
test__a
test__a
)",
                outcome.errors);
}

}  // namespace
}  // namespace mayfly::testing
