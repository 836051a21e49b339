#include "support/gateway_server.hpp"

#include "base/random.hpp"

namespace mayfly::testing {

sandbox::SandboxOptions gateway_options() {
  sandbox::SandboxOptions options = seeded_with(R"(
    CREATE TABLE t (id serial PRIMARY KEY, v text);
    CREATE UNLOGGED TABLE u (id serial);
    INSERT INTO t (v) VALUES ('seed');
    CREATE ROLE reader LOGIN PASSWORD 'rêve ﬁn';
    CREATE ROLE shut PASSWORD 'own';
    CREATE ROLE expired LOGIN PASSWORD 'own' VALID UNTIL '2001-01-01';
    CREATE ROLE bare LOGIN;
    SET client_min_messages = error;
    SET password_encryption = md5;
    CREATE ROLE old LOGIN PASSWORD 'own';
    GRANT SELECT ON t TO reader;
    CREATE FUNCTION log_in() RETURNS void LANGUAGE plpgsql AS $$ BEGIN
      PERFORM set_config('inner.user', 'ann', false), pg_advisory_lock(-7);
      SET lock_timeout = '7s';
      LISTEN inner_channel;
    END $$;)");
  options.spec.further_databases = {"reports"};
  options.spec.fixtures.push_back(options.spec.fixtures.front());
  options.spec.fixtures.back().sql = "CREATE TABLE totals AS SELECT 1 AS n";
  options.spec.fixtures.back().database = "reports";
  options.run.gateway = true;
  return options;
}

namespace {

sandbox::SandboxOptions on_a_socket(const postgres::Settings& settings) {
  sandbox::SandboxOptions options = gateway_options();
  options.run.network.socket_only = true;
  options.spec.settings = settings;
  return options;
}

}  // namespace

const sandbox::Sandbox& rewinding_server() {
  static const sandbox::Sandbox sandbox(on_a_socket({}));
  return sandbox;
}

const sandbox::Sandbox& replacing_server() {
  static const sandbox::Sandbox sandbox(on_a_socket({{"restart_after_crash", "on"}}));
  return sandbox;
}

const sandbox::Sandbox& each_server() {
  bool rewinds = false;
  SUBCASE("where resets rewind") {
    rewinds = true;
  }
  SUBCASE("where resets replace the backends") {}
  return rewinds ? rewinding_server() : replacing_server();
}

GatewayServer::GatewayServer(const sandbox::Sandbox& chosen)
    : sandbox(chosen),
      endpoint(sandbox.endpoint().with_database("test__" + random_token(8))),
      session(endpoint),
      other(endpoint) {}

gateway::Backend GatewayServer::raw_client() const {
  return raw_client_of(endpoint);
}

gateway::Backend raw_client_of(const postgres::Endpoint& endpoint) {
  const gateway::Startup startup{
      .version = 3 << 16, .user = endpoint.user, .database = endpoint.database};
  return {fmt::format("{}/.s.PGSQL.{}", endpoint.host, endpoint.port), startup.packet(), -1};
}

std::string error_of(postgres::Connection& connection, const std::string& sql) {
  try {
    connection.query(sql);
    return "";
  } catch (const postgres::SqlError& error) {
    const auto& fields = error.fields();
    return fmt::format("{} {} {}", fields.state, fields.message, fields.hint);
  } catch (const Error& error) {
    return error.what();
  }
}

std::string refusal_of(const postgres::Endpoint& endpoint) {
  try {
    const postgres::Connection connection(endpoint);
    return "";
  } catch (const Error& error) {
    return error.what();
  }
}

}  // namespace mayfly::testing
