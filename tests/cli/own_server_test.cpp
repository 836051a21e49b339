#include "support/project.hpp"

namespace mayfly::testing {
namespace {

TEST_CASE_FIXTURE(Project, "dblink with no host reaches the run's own server") {
  write("f.sql", "CREATE EXTENSION dblink; CREATE TABLE seen (port text);");
  // The connection is tried only once the default port is known to be this server's.
  REQUIRE(query("COPY seen FROM PROGRAM 'printenv PGPORT'; SELECT port = current_setting('port') "
                "FROM seen",
                {"--fixture=f.sql"})
              .ends_with("t"));
  const std::string same_server =
      "SELECT folder = current_setting('data_directory') FROM dblink('dbname=test', 'SHOW "
      "data_directory') AS t (folder text)";
  CHECK(query(same_server, {"--fixture=f.sql"}) == "t");

  const fs::path deep = write(std::string(120, 'x') + "/file", "").parent_path();
  fs::permissions(deep, fs::perms::others_exec, fs::perm_options::add);
  CHECK(query(same_server, {"--fixture=f.sql", "--storage=disk", "--disk-dir", deep}) == "t");
}

TEST_CASE_FIXTURE(Project, "a seeded foreign server that points at its own server follows it") {
  write("f.sql", R"(
    CREATE EXTENSION postgres_fdw;
    CREATE ROLE app;
    CREATE VIEW here AS SELECT current_setting('data_directory') AS folder;
    SELECT format('CREATE SERVER own FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host %L, port %L, dbname %L)',
                  'localhost', current_setting('port'), current_database()) \gexec
    CREATE SERVER other FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host 'db.invalid', port '1');
    CREATE USER MAPPING FOR PUBLIC SERVER own OPTIONS (user 'postgres');
    CREATE FOREIGN TABLE there (folder text) SERVER own OPTIONS (table_name 'here');
    GRANT SELECT ON here, there TO app;
    CREATE VIEW same AS SELECT here.folder = there.folder FROM here, there;)");
  for (int run = 0; run < 2; ++run) CHECK(query("TABLE same", {"--fixture=f.sql"}) == "t");
  CHECK(query("SELECT count(*) FROM there", {"--fixture=f.sql", "--connect-as=app"}) == "1");
  CHECK(query("SELECT srvoptions FROM pg_foreign_server WHERE srvname = 'other'",
              {"--fixture=f.sql"}) == "{host=db.invalid,port=1}");
}

TEST_CASE_FIXTURE(Project, "a seeded pg_cron job has the port of the run") {
  // These are the parts of the extension that hold an address, so the test need not install it.
  write("f.sql", R"(
    CREATE SCHEMA cron;
    CREATE TABLE cron.job AS SELECT 'localhost' AS nodename, current_setting('port')::int AS nodeport
      UNION ALL SELECT 'db.invalid', 1;
    INSERT INTO pg_extension (oid, extname, extowner, extnamespace, extrelocatable, extversion)
      VALUES (99999, 'pg_cron', 10, 11, false, '1');)");
  for (int run = 0; run < 2; ++run) {
    CHECK(query("SELECT nodename, nodeport = current_setting('port')::int FROM cron.job ORDER BY 1",
                {"--fixture=f.sql", "-c", "cron.database_name=test", "-c", "autovacuum=on"}) ==
          "|t\ndb.invalid|f");
  }
}

}  // namespace
}  // namespace mayfly::testing
