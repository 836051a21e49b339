#include "sandbox/pool/isolation.hpp"

#include "os/text.hpp"
#include "postgres/quote.hpp"
#include "sandbox/access.hpp"

namespace mayfly {
namespace {

const std::string template_name = "mayfly_template";

/// In the data directory, so that snapshots built on this one need not repeat the trial.
constexpr const char* trial_passed_file = "mayfly.recycles";

std::string folder_of(Connection& admin, const std::string& database) {
  return admin.query_value("SELECT 'base/' || oid || '/' FROM pg_database WHERE datname = $1",
                           {database});
}

/// Recycles a copy of template0 after changes that reached its files and changes that did not.
void try_recycling(const Cluster& cluster, const Server& server, Connection& admin) {
  const Snapshot files =
      Snapshot::create(cluster.data() / folder_of(admin, "template0"), {}, memory_file());
  const Source source(cluster, server,
                      {describe_database(admin, "template0"), {&files, "", cluster.account}, ""});
  Catalog catalog = source.catalog();
  Instance instance;
  try {
    source.fill(catalog, instance);
    connect_as_admin(server, instance.name)
        .query("BEGIN; CREATE SCHEMA written; COMMIT; CHECKPOINT; CREATE SCHEMA buffered");
    source.empty(catalog, instance);
    if (list_names(instance.slot).size() < files.files().size() - 1) {
      throw Error("DROP DATABASE deletes files through a link");
    }
    source.fill(catalog, instance);
    admin.query("CHECKPOINT");
    const Rows left =
        connect_as_admin(server, instance.name)
            .query("SELECT FROM pg_namespace WHERE nspname IN ('written', 'buffered')");
    if (!left.empty()) throw Error("a change outlived its database");
  } catch (const Error&) {
    source.empty(catalog, instance);
    throw;
  }
  source.empty(catalog, instance);
}

std::string why_not_recycle(const Cluster& cluster, const Server& server, Connection& admin,
                            const std::string& background_work) {
  if (cluster.installation.major > newest_tested_major) {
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
    if (server.ran_out_of_room() || tells_of_no_room(error.what())) throw;
    failure = fmt::format("recycling failed its trial: {}", error.what());
  }
  remove_tree(slots_folder(cluster));
  return failure;
}

/// Returns why it failed, which must not stop a run that never asks for a fresh database.
std::string make_template(const Server& server, const std::string& database) {
  const std::string source = quote_identifier(database);
  Connection admin = connect_as_admin(server, database == "postgres" ? "template1" : "postgres");
  // An extension's worker in the database would fail the copy.
  admin.query(fmt::format("ALTER DATABASE {} ALLOW_CONNECTIONS false", source));
  admin.query("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = $1",
              {database});
  std::string failure;
  try {
    admin.query(create_database_sql(template_name, database, server.major()) +
                " ALLOW_CONNECTIONS false");
  } catch (const SqlError& error) {
    if (server.ran_out_of_room() || tells_of_no_room(error.what())) throw;
    failure = error.what();
  }
  admin.query(fmt::format("ALTER DATABASE {} ALLOW_CONNECTIONS true", source));
  return failure;
}

}  // namespace

void undo_isolation(Connection& admin) {
  admin.query("DROP DATABASE IF EXISTS " + template_name);
}

void choose_isolation(const Cluster& cluster, const Server& server, Connection& admin,
                      const std::string& database, Snapshot::Notes& notes) {
  notes["database"] = describe_database(admin, database);
  notes["database folder"] = folder_of(admin, database);
  notes["clone because"] = why_not_recycle(cluster, server, admin, notes["background work"]);
}

void prepare_isolation(const Server& server, const std::string& database, Snapshot::Notes& notes) {
  if (!notes["clone because"].empty()) notes["cannot clone"] = make_template(server, database);
}

Isolation isolation_of(const Snapshot::Notes& notes) {
  const std::string reason = note_of(notes, "clone because");
  return {reason.empty() ? "recycle" : "clone", reason};
}

Origin origin_of(const Snapshot& snapshot, const Cluster& cluster) {
  if (const std::string failure = snapshot.note("cannot clone"); !failure.empty()) {
    throw Error("the seeded database cannot be copied: {}", failure);
  }
  return {snapshot.note("database"),
          {&snapshot, snapshot.note("database folder"), cluster.account},
          isolation_of(snapshot.notes()).reason.empty() ? "" : template_name};
}

}  // namespace mayfly
