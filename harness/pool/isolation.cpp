#include "pool/isolation.hpp"

#include "base/strings.hpp"
#include "postgres/access.hpp"
#include "postgres/quote.hpp"
#include "snapshot/packing.hpp"

namespace mayfly::pool {
namespace {

/// In the data directory, so that snapshots built on this one need not repeat the trial.
constexpr const char* trial_passed_file = "mayfly.recycles";

std::string folder_of(postgres::Connection& admin, const std::string& database) {
  return admin.query_value("SELECT 'base/' || oid || '/' FROM pg_database WHERE datname = $1",
                           {database});
}

/// Recycles a copy of template0 after changes that reached its files and changes that did not.
void try_recycling(const postgres::Cluster& cluster, const postgres::Server& server,
                   postgres::Connection& admin) {
  const snapshot::Snapshot files =
      snapshot::Packing(cluster.data() / folder_of(admin, "template0"), {}, memory_file()).finish();
  Catalog catalog(cluster, server, "postgres");
  Recycler source(cluster, catalog, describe_database(admin, "template0"), borrowed(files), "");
  Instance instance;
  const auto make_and_connect = [&] {
    source.make(instance);
    if (!catalog.hand_out({instance.oid, instance.name, source.description()}))
      throw Error("a copy could not be opened");
    return postgres::connect_as_admin(server, instance.name);
  };
  try {
    make_and_connect().query(
        "BEGIN; CREATE SCHEMA written; COMMIT; CHECKPOINT; CREATE SCHEMA buffered");
    source.drop(instance);
    if (list_names(instance.slot).size() < files.files().size() - 1) {
      throw Error("DROP DATABASE deletes files through a link");
    }
    const postgres::Rows left = make_and_connect().query(
        "CHECKPOINT; SELECT FROM pg_namespace WHERE nspname IN ('written', 'buffered')");
    if (!left.empty()) throw Error("a change outlived its database");
  } catch (const Error&) {
    source.drop(instance);
    throw;
  }
  source.drop(instance);
}

std::string why_not_recycle(const postgres::Cluster& cluster, const postgres::Server& server,
                            postgres::Connection& admin, const std::string& background_work) {
  if (cluster.installation.major > postgres::newest_tested_major) {
    return fmt::format("recycling is untested on PostgreSQL {}", cluster.installation.major);
  }
  if (!background_work.empty()) return "background work rules recycling out: " + background_work;
  if (fs::exists(cluster.data() / trial_passed_file)) return "";
  std::string failure;
  try {
    try_recycling(cluster, server, admin);
    write_file(cluster.data() / trial_passed_file, "");
    give_to(cluster.account, cluster.data() / trial_passed_file);
  } catch (const Error& error) {
    if (server.blames_room(error)) throw;
    failure = fmt::format("recycling failed its trial: {}", error.what());
  }
  remove_tree(slots_folder(cluster));
  return failure;
}

/// Returns why it failed, which must not stop a run that never asks for a fresh database.
std::string make_template(const postgres::Server& server, const std::string& database,
                          const std::string& template_name) {
  const std::string source = postgres::quote_identifier(database);
  postgres::Connection admin =
      postgres::connect_as_admin(server, database == "postgres" ? "template1" : "postgres");
  // An extension's worker in the database would fail the copy.
  admin.query(fmt::format("ALTER DATABASE {} ALLOW_CONNECTIONS false", source));
  admin.query("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = $1",
              {database});
  std::string failure;
  try {
    admin.query(postgres::create_database_sql(template_name, database, server.major()) +
                " ALLOW_CONNECTIONS false");
  } catch (const postgres::SqlError& error) {
    if (server.blames_room(error)) throw;
    failure = error.what();
  }
  admin.query(fmt::format("ALTER DATABASE {} ALLOW_CONNECTIONS true", source));
  return failure;
}

}  // namespace

void drop_templates(postgres::Connection& admin, const snapshot::Seeded& seeded) {
  for (const auto& image : seeded.databases) {
    if (!image.template_name.empty())
      admin.query("DROP DATABASE " + postgres::quote_identifier(image.template_name));
  }
}

snapshot::DatabaseImage image_of(postgres::Connection& admin, const std::string& database) {
  return {database, folder_of(admin, database), describe_database(admin, database)};
}

Isolation choose_isolation(const postgres::Cluster& cluster, const postgres::Server& server,
                           postgres::Connection& admin, IsolationMethod wanted,
                           const std::string& background_work) {
  if (wanted == IsolationMethod::clone) return {wanted, "--isolation clone was given"};
  const std::string reason = why_not_recycle(cluster, server, admin, background_work);
  if (reason.empty()) return {IsolationMethod::recycle, ""};
  if (wanted == IsolationMethod::recycle)
    throw Error("--isolation recycle: {}; use auto or clone", reason);
  return {IsolationMethod::clone, reason};
}

void make_templates(const postgres::Server& server, snapshot::Seeded& seeded) {
  if (seeded.recycles) return;
  for (size_t i = 0; i < seeded.databases.size(); ++i) {
    snapshot::DatabaseImage& image = seeded.databases[i];
    const std::string name = i == 0 ? "mayfly_template" : fmt::format("mayfly_template_{}", i);
    image.template_failure = make_template(server, image.name, name);
    if (image.template_failure.empty()) image.template_name = name;
  }
}

Isolation isolation_of(const snapshot::Seeded& seeded) {
  return {seeded.recycles ? IsolationMethod::recycle : IsolationMethod::clone, seeded.why_clone};
}

}  // namespace mayfly::pool
