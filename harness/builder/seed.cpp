#include "builder/seed.hpp"

#include <future>

#include "base/strings.hpp"
#include "builder/own_address.hpp"
#include "builder/statistics.hpp"
#include "fixture/databases.hpp"
#include "fixture/migrations/runner.hpp"
#include "fixture/sql/facts.hpp"
#include "os/file_system.hpp"
#include "pool/isolation.hpp"
#include "postgres/access.hpp"
#include "postgres/locale.hpp"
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

/// A dump creates its databases in the locale that they had, which this machine may not have.
void provide_locales(std::span<const fixture::Step> steps, const postgres::Cluster& cluster) {
  for (const fixture::Step& step : steps) {
    if (fixture::is_migration(step)) continue;
    for (const auto& locale : fixture::facts_of(step).locales) {
      try {
        if (!postgres::compile_missing_locale(locale, cluster.locales())) continue;
      } catch (const Error& error) {
        throw Error("{} needs the locale {}\n{}", step.label, locale, error.what());
      }
      give_to(cluster.account, cluster.locales());
      for (const auto& entry : fs::recursive_directory_iterator(cluster.locales()))
        give_to(cluster.account, entry.path());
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

Seeding::Seeding(const postgres::Cluster& cluster, const Recipe& recipe, size_t done,
                 bool socket_only, const snapshot::Manifest& before,
                 const snapshot::Snapshot* earlier)
    : cluster_(cluster),
      recipe_(recipe),
      spec_(recipe.spec),
      before_(before.seeded),
      watch_(recipe, cluster),
      login_{spec_.user, random_password()} {
  // The run's own password stays out of the snapshot, and its port closed until all is seeded.
  auto libpq = std::async(std::launch::async, postgres::load_libpq);
  if (earlier != nullptr) snapshot::restore_shared_files(*earlier, cluster);
  provide_locales(std::span(recipe.steps).subspan(done), cluster);
  // Old log segments are deleted at each checkpoint, so the snapshot gets only the last.
  postgres::Settings defaults =
      postgres::default_settings(spec_.settings, false, file_system_of(cluster.folder).room);
  // Compiled queries could call a copy of now() that has no breakpoint.
  defaults["jit"] = "off";
  Boot boot(cluster, before,
            {.network = {.socket_only = socket_only},
             .defaults = std::move(defaults),
             .settings = spec_.settings,
             .preloads = watch_.recorder().for_server()},
            login_);
  if (earlier != nullptr) snapshot::restore_databases(*earlier, cluster);
  server_ = boot.finish(earlier);
  libpq.get();
}

void Seeding::load(std::span<const fixture::Step> steps, const Notify& notify) {
  const auto begin = [&](const fixture::Step& step) {
    if (step.kind == fixture::Step::Kind::command) restore_login();
    watch_.begin(&step - recipe_.steps.data());
  };
  explain_failure([&] {
    if (targets_.empty()) {
      prepare();
      targets_ = targets();
    }
    fixture::load_steps(steps, targets_, {begin, [&] { watch_.end(); }, notify}, findings_);
  });
}

Seeding::Result Seeding::seal() {
  Result result;
  explain_failure([&] {
    // With several databases, the main one may well be meant to stay empty.
    const bool may_be_empty =
        !recipe_.steps.empty() && !findings_.has_table && targets_.size() == 1;
    const auto left_empty = may_be_empty ? fixture::find_if_empty(targets_.at("")) : std::nullopt;
    auto described = std::async(std::launch::async, [&] { return describe(); });
    // These connections also leave each database's cache of the catalog for the snapshot.
    std::vector<std::string> undoings;
    for (const auto& name : database_names(spec_)) {
      postgres::Connection admin = postgres::connect_as_admin(*server_, name);
      forget_own_address(admin, *server_, login_.password);
      undoings.push_back(analyze_large_tables(admin));
    }
    result.seeded = described.get();
    result.seeded.left_empty = left_empty;
    for (size_t i = 0; i < undoings.size(); ++i)
      result.seeded.databases[i].undo_analyze = undoings[i];
    pool::make_templates(*server_, result.seeded);
  });
  const OwnServer own = watch_.own_server(*server_, targets_.at("").environment);
  server_->begin_shutdown();
  result.seen = watch_.sightings(own, findings_);
  return result;
}

void Seeding::explain_failure(const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    // A client of a server that dies knows only that its connection was lost.
    const auto death = server_->stop();
    const std::string message = error.what() + (death ? "\n" + *death : "");
    if (server_->blames_room(error)) throw postgres::OutOfRoom("{}", message);
    if (death) throw Error("{}", message);
    throw;
  }
}

void Seeding::prepare() const {
  for (const auto& image : before_ ? before_->databases : std::vector<snapshot::DatabaseImage>()) {
    if (!image.undo_analyze.empty())
      postgres::connect_as_admin(*server_, image.name).query(image.undo_analyze);
  }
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

/// A command logs in with the password, which a dump of the roles has replaced.
void Seeding::restore_login() const {
  postgres::Connection admin = postgres::connect_as_admin(*server_, spec_.database);
  set_password(admin, login_);
}

bool Seeding::survives_restart() const {
  postgres::Connection admin = postgres::connect_as_admin(*server_, "postgres");
  return survives_restart(admin);
}

bool Seeding::survives_restart(postgres::Connection& admin) const {
  // A restart applies what ALTER SYSTEM has set, and prepare() makes the user a superuser again.
  for (const auto& line :
       split(try_read_file(cluster_.data() / "postgresql.auto.conf").value_or("?"), '\n')) {
    if (!line.empty() && line[0] != '#') return false;
  }
  return !admin.query("SELECT FROM pg_authid WHERE rolname = $1 AND rolsuper", {spec_.user})
              .empty();
}

fixture::LoadTargets Seeding::targets() const {
  fixture::LoadTargets targets;
  for (const auto& name : database_names(spec_)) {
    fixture::LoadTarget& target = targets[name == spec_.database ? "" : name];
    target = {.installation = cluster_.installation,
              .socket = server_->admin(name),
              .network = login_.endpoint(*server_, name),
              .scratch = cluster_.folder};
    target.socket.user = spec_.user;
    target.environment = postgres::client_environment(
        cluster_.installation, postgres::client_variables(target.network, spec_.extra_variables));
    target.environment[postgres::seeding_variable] = "1";
    watch_.recorder().watch(target.environment);
  }
  return targets;
}

snapshot::Seeded Seeding::describe() {
  postgres::Connection admin = postgres::connect_as_admin(*server_, "postgres");
  watch_.try_breakpoints(admin);
  const bool survives = survives_restart(admin);
  if (!spec_.superuser) {
    admin.query(fmt::format("ALTER ROLE {} NOSUPERUSER", postgres::quote_identifier(spec_.user)));
  }
  const std::string work = background_work(admin);
  if (!work.empty()) suspend_jobs(admin, *server_);
  snapshot::Seeded seeded{.server_version = admin.reported("server_version"),
                          .is_idle = work.empty(),
                          .blank_password = blank_password(admin, spec_.user),
                          .survives_restart = survives,
                          .leaves_session = leaves_session()};
  for (const auto& name : database_names(spec_))
    seeded.databases.push_back(pool::image_of(admin, name));
  const pool::Isolation isolation =
      pool::choose_isolation(cluster_, *server_, admin, spec_.isolation, work);
  seeded.recycles = isolation.method == pool::IsolationMethod::recycle;
  seeded.why_clone = isolation.reason;
  return seeded;
}

}  // namespace mayfly::builder
