#include "builder/seed.hpp"

#include <future>

#include "base/strings.hpp"
#include "os/file_system.hpp"
#include "pool/isolation.hpp"
#include "postgres/access.hpp"
#include "postgres/quote.hpp"
#include "postgres/tuning.hpp"
#include "snapshot/restore.hpp"

namespace mayfly::builder {

namespace {

std::vector<std::string> database_names(const SnapshotSpec& spec) {
  std::vector<std::string> names{spec.database};
  names.insert(names.end(), spec.further_databases.begin(), spec.further_databases.end());
  return names;
}

void create_databases(postgres::Connection& admin, const SnapshotSpec& spec, int major) {
  const std::string user = postgres::quote_identifier(spec.user);
  if (spec.user != postgres::superuser_name) admin.query(fmt::format("CREATE ROLE {} LOGIN", user));
  for (const auto& name : database_names(spec)) {
    admin.query(name == "postgres" || name == "template1"
                    ? fmt::format("ALTER DATABASE {} OWNER TO {}", name, user)
                    : postgres::create_database_sql(name, "template1", major) + " OWNER " + user);
  }
}

/// Does what autovacuum would have done for the planner. Small tables are left out: told that one
/// is nearly empty, the planner can make a test that fills it quadratic.
void analyse(postgres::Connection admin) {
  const postgres::Rows tables = admin.query(R"(
    SELECT oid::regclass FROM pg_class
    WHERE relkind IN ('r', 'm') AND relpersistence <> 't' AND oid >= 16384
      AND pg_relation_size(oid) >= 10 * 8192)");
  if (tables.empty()) return;
  // Functions in index expressions may count on the database's own search path.
  admin.query(R"(
    SELECT set_config('search_path', coalesce((
      SELECT substr(item, length('search_path=') + 1) FROM pg_db_role_setting, unnest(setconfig) AS item
      WHERE setdatabase = (SELECT oid FROM pg_database WHERE datname = current_database())
        AND setrole = 0 AND item LIKE 'search\_path=%'), 'public'), false))");
  for (const auto& table : tables) {
    try {
      admin.query("ANALYZE " + table[0]);
    } catch (const postgres::SqlError& error) {
      // Autovacuum would pass over such a table too. Class 53 is a lack of room or memory.
      if (error.fields().state.starts_with("53")) throw;
    }
  }
}

/// What would use the databases with no client asking; empty if nothing does. A server of this
/// snapshot also reads what the fixtures set with ALTER SYSTEM.
std::string background_work(postgres::Connection& admin) {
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

Seeding::Seeding(const postgres::Cluster& cluster, const SnapshotSpec& spec, bool socket_only,
                 const snapshot::Manifest& before, const snapshot::Snapshot* earlier)
    : cluster_(cluster), spec_(spec), before_(before.seeded), login_{spec.user, random_password()} {
  // The run's own password stays out of the snapshot, and its port closed until all is seeded.
  auto libpq = std::async(std::launch::async, postgres::load_libpq);
  if (earlier != nullptr) snapshot::restore_shared_files(*earlier, cluster);
  // Old log segments are deleted at each checkpoint, so the snapshot gets only the last.
  Boot boot(cluster, before,
            {.network = {.socket_only = socket_only},
             .defaults = postgres::default_settings(spec.settings, false,
                                                    file_system_of(cluster.folder).room),
             .settings = spec.settings},
            login_);
  if (earlier != nullptr) snapshot::restore_databases(*earlier, cluster);
  server_ = boot.finish(earlier);
  libpq.get();
}

Seeding::Result Seeding::load(std::span<const fixture::Step> steps) {
  Result result;
  try {
    prepare();
    if (!steps.empty()) result.findings = fixture::load_steps(steps, targets());
    auto described = std::async(std::launch::async, [&] { return describe(); });
    // These connections also leave each database's cache of the catalog for the snapshot.
    for (const auto& name : database_names(spec_))
      analyse(postgres::connect_as_admin(*server_, name));
    result.seeded = described.get();
    result.seeded.left_empty = result.findings.left_empty;
    pool::make_templates(*server_, result.seeded);
  } catch (const Error& error) {
    // A client of a server that dies knows only that its connection was lost.
    const auto death = server_->stop();
    const std::string message = error.what() + (death ? "\n" + *death : "");
    if (server_->blames_room(error)) throw postgres::OutOfRoom("{}", message);
    if (death) throw Error("{}", message);
    throw;
  }
  server_->begin_shutdown();
  return result;
}

void Seeding::prepare() const {
  // The usual case of an appended step is spared the connection.
  if (before_ && before_->recycles && spec_.superuser) return;
  postgres::Connection admin = postgres::connect_as_admin(*server_, "postgres");
  if (before_) {
    pool::drop_templates(admin, *before_);
  } else {
    create_databases(admin, spec_, server_->major());
    set_password(admin, login_);
  }
  // The user loads the fixtures, and so owns them, but with a superuser's rights.
  admin.query(fmt::format("ALTER ROLE {} SUPERUSER", postgres::quote_identifier(spec_.user)));
}

fixture::LoadTargets Seeding::targets() const {
  fixture::LoadTargets targets;
  for (const auto& name : database_names(spec_)) {
    fixture::LoadTarget& target = targets[name == spec_.database ? "" : name];
    target = {.installation = cluster_.installation,
              .socket = server_->admin(name),
              .network = login_.endpoint(*server_, name)};
    target.socket.user = spec_.user;
    target.environment = postgres::client_environment(
        cluster_.installation, postgres::client_variables(target.network, spec_.extra_variables));
  }
  return targets;
}

snapshot::Seeded Seeding::describe() const {
  postgres::Connection admin = postgres::connect_as_admin(*server_, "postgres");
  if (!spec_.superuser) {
    admin.query(fmt::format("ALTER ROLE {} NOSUPERUSER", postgres::quote_identifier(spec_.user)));
  }
  const std::string work = background_work(admin);
  snapshot::Seeded seeded{.server_version = admin.reported("server_version"),
                          .is_idle = work.empty(),
                          .blank_password = blank_password(admin, spec_.user)};
  for (const auto& name : database_names(spec_))
    seeded.databases.push_back(pool::image_of(admin, name));
  const pool::Isolation isolation =
      pool::choose_isolation(cluster_, *server_, admin, spec_.isolation, work);
  seeded.recycles = isolation.method == pool::IsolationMethod::recycle;
  seeded.why_clone = isolation.reason;
  return seeded;
}

}  // namespace mayfly::builder
