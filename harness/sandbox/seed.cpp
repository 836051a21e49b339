#include "sandbox/seed.hpp"

#include "fixture/load.hpp"
#include "postgres/quote.hpp"
#include "sandbox/access.hpp"
#include "sandbox/tuning.hpp"

namespace mayfly {
namespace {

void create_database(Connection& admin, const SandboxOptions& options, int major) {
  const std::string user = quote_identifier(options.user);
  const std::string database = quote_identifier(options.database);
  if (options.user != superuser_name) admin.query(fmt::format("CREATE ROLE {} LOGIN", user));
  if (options.database == "postgres" || options.database == "template1") {
    admin.query(fmt::format("ALTER DATABASE {} OWNER TO {}", database, user));
  } else {
    admin.query(fmt::format("CREATE DATABASE {} OWNER {}{}", database, user,
                            major >= 15 ? " STRATEGY FILE_COPY" : ""));
  }
}

void load(const Server& server, const Cluster& cluster, SandboxOptions options,
          std::span<const Step> steps) {
  // The user's own password stays out of the snapshot.
  options.password.clear();
  LoadTarget target{.installation = cluster.installation,
                    .socket = server.admin(options.database),
                    .network = grant_access(server, options)};
  target.socket.user = options.user;
  target.environment =
      client_environment(cluster.installation, client_variables(target.network, options));
  load_steps(steps, target);
}

/// What would use the databases with no client asking; empty if nothing does. A server of this
/// snapshot also reads what the fixtures set with ALTER SYSTEM.
std::string background_work(Connection& admin) {
  return admin.query_value(R"(
    WITH settings AS (
      SELECT name, setting FROM pg_settings
      UNION SELECT lower(name), setting FROM pg_file_settings WHERE sourcefile LIKE '%.auto.conf')
    SELECT string_agg(reason, ', ' ORDER BY reason) FROM (
      SELECT 'autovacuum' FROM settings WHERE name = 'autovacuum' AND setting <> 'off'
      UNION SELECT library FROM settings, regexp_split_to_table(setting, '[", ]+') AS library
        WHERE name = 'shared_preload_libraries'
          AND library NOT IN ('', 'pg_stat_statements', 'auto_explain')
      UNION SELECT 'a subscription' FROM pg_subscription) AS found (reason))");
}

}  // namespace

Snapshot::Notes seed(const Cluster& cluster, const SandboxOptions& options,
                     std::span<const Step> steps, bool is_new) {
  // Old log segments are deleted at each checkpoint, so the snapshot gets only the last.
  Server server(cluster, {.network = {.socket_only = options.network.socket_only},
                          .defaults = default_settings(false, file_system_of(cluster.folder).room),
                          .settings = options.settings});
  load_libpq();
  server.wait_until_ready();
  const std::string user = quote_identifier(options.user);
  {
    Connection admin = connect_as_admin(server, "postgres");
    if (is_new) create_database(admin, options, cluster.installation.major);
    // The user loads the fixtures, and so owns them, but with a superuser's rights.
    admin.query(fmt::format("ALTER ROLE {} SUPERUSER", user));
  }
  if (!steps.empty()) load(server, cluster, options, steps);

  Snapshot::Notes notes;
  {
    Connection admin = connect_as_admin(server, "postgres");
    admin.query(fmt::format("ALTER ROLE {} PASSWORD NULL; ALTER ROLE {} PASSWORD NULL {}",
                            superuser_name, user, options.superuser ? "" : "NOSUPERUSER"));
    notes["server version"] = admin.reported("server_version");
    notes["background work"] = background_work(admin);
  }
  server.shut_down();
  return notes;
}

}  // namespace mayfly
