#include "sandbox/seed.hpp"

#include <future>

#include "fixture/load.hpp"
#include "os/text.hpp"
#include "postgres/quote.hpp"
#include "sandbox/access.hpp"
#include "sandbox/password.hpp"
#include "sandbox/pool/isolation.hpp"
#include "sandbox/restore.hpp"
#include "sandbox/tuning.hpp"

namespace mayfly {
namespace {

void create_database(Connection& admin, const SandboxOptions& options, int major) {
  const std::string user = quote_identifier(options.user);
  if (options.user != superuser_name) admin.query(fmt::format("CREATE ROLE {} LOGIN", user));
  if (options.database == "postgres" || options.database == "template1") {
    admin.query(fmt::format("ALTER DATABASE {} OWNER TO {}", options.database, user));
  } else {
    admin.query(create_database_sql(options.database, "template1", major) + " OWNER " + user);
  }
}

/// Makes ready for the fixtures. `password` is set unless it is empty.
void prepare(const Server& server, const SandboxOptions& options, const Snapshot::Notes& before,
             const std::string& password) {
  const bool is_new = before.empty();
  const bool has_template = !isolation_of(before).reason.empty();
  if (!is_new && !has_template && options.superuser && password.empty()) return;
  Connection admin = connect_as_admin(server, "postgres");
  if (is_new) create_database(admin, options, server.major());
  if (has_template) undo_isolation(admin);
  // The user loads the fixtures, and so owns them, but with a superuser's rights.
  if (is_new || !options.superuser) {
    admin.query(fmt::format("ALTER ROLE {} SUPERUSER", quote_identifier(options.user)));
  }
  if (!password.empty()) set_password(admin, options, password);
}

LoadNotes load(const Server& server, const Cluster& cluster, const SandboxOptions& options,
               const std::string& password, std::span<const Step> steps) {
  LoadTarget target{.installation = cluster.installation,
                    .socket = server.admin(options.database),
                    .network = client_endpoint(server, options, password)};
  target.socket.user = options.user;
  target.environment =
      client_environment(cluster.installation, client_variables(target.network, options));
  return load_steps(steps, target);
}

/// Does what autovacuum would have done for the planner. Small tables are left out: told that one
/// is nearly empty, the planner can make a test that fills it quadratic.
void analyse(Connection admin) {
  const std::string tables = admin.query_value(R"(
    SELECT string_agg(oid::regclass::text, ', ') FROM pg_class
    WHERE relkind IN ('r', 'm') AND relpersistence <> 't' AND oid >= 16384
      AND pg_relation_size(oid) >= 10 * 8192)");
  try {
    // Functions in index expressions may count on the database's own search path.
    if (tables.empty()) return;
    admin.query("SET search_path = public");
    admin.query("ANALYZE " + tables);
  } catch (const SqlError& error) {
    if (error.fields().state.starts_with("53")) throw;  // Out of room; the rest costs only plans.
  }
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

Snapshot::Notes finish(const Server& server, const Cluster& cluster,
                       const SandboxOptions& options) {
  Connection admin = connect_as_admin(server, "postgres");
  if (!options.superuser) {
    admin.query(fmt::format("ALTER ROLE {} NOSUPERUSER", quote_identifier(options.user)));
  }
  Snapshot::Notes notes{{"server version", admin.reported("server_version")},
                        {"background work", background_work(admin)}};
  blank_password(admin, options, notes);
  choose_isolation(cluster, server, admin, options.database, notes);
  return notes;
}

Snapshot::Notes fill(const Server& server, const Cluster& cluster, const SandboxOptions& options,
                     const std::string& password, std::span<const Step> steps) {
  LoadNotes loaded = steps.empty() ? LoadNotes() : load(server, cluster, options, password, steps);

  auto finished = std::async(std::launch::async, [&] { return finish(server, cluster, options); });
  // This connection also leaves the database's cache of the catalog for the snapshot.
  analyse(connect_as_admin(server, options.database));
  Snapshot::Notes notes = finished.get();
  notes.merge(loaded);
  prepare_isolation(server, options.database, notes);
  return notes;
}

}  // namespace

Snapshot::Notes seed(const Cluster& cluster, const SandboxOptions& given,
                     std::span<const Step> steps, const Snapshot::Notes& before,
                     const Snapshot* earlier, const std::function<void()>& while_stopping) {
  // The user's own password stays out of the snapshot, and their port closed until it is seeded.
  SandboxOptions options = given;
  options.password.clear();
  options.network = {.socket_only = given.network.socket_only};
  const std::string password = choose_password(options);

  auto libpq = std::async(std::launch::async, load_libpq);
  std::optional<Server> server;
  bool has_password = false;
  const auto launch = [&](const Snapshot::Notes& notes) {
    has_password = fill_in_password(notes, cluster, options, password);
    // Old log segments are deleted at each checkpoint, so the snapshot gets only the last.
    const Settings defaults =
        default_settings(options.settings, false, file_system_of(cluster.folder).room);
    server.emplace(cluster, ServerOptions{.network = options.network,
                                          .defaults = defaults,
                                          .settings = options.settings});
  };
  const bool starts_early = earlier != nullptr && can_start_early(before, cluster, options.network);
  if (earlier != nullptr) restore(*earlier, cluster, starts_early ? launch : Snapshot::Meanwhile());
  if (!server) launch(before);
  libpq.get();
  server->wait_until_ready();
  if (starts_early) restore_catalog_caches(*earlier, cluster);

  Snapshot::Notes notes;
  try {
    prepare(*server, options, before, has_password ? "" : password);
    notes = fill(*server, cluster, options, password, steps);
  } catch (const Error& error) {
    // A client of a server that dies knows only that its connection was lost.
    if (const auto death = server->stop()) throw Error("{}\n{}", error.what(), *death);
    if (!server->ran_out_of_room() || tells_of_no_room(error.what())) throw;
    throw Error("{}\nPostgreSQL: No space left on device", error.what());
  }
  server->shut_down(while_stopping);
  return notes;
}

}  // namespace mayfly
