#include "builder/own_address.hpp"

#include "postgres/access.hpp"

namespace mayfly::builder {

namespace {

/// Runs an UPDATE of cron.job, in which $1 is the server's port, if pg_cron is in use.
void update_jobs(postgres::Connection& admin, const postgres::Server& server,
                 const std::string& sql) {
  const postgres::Rows home = admin.query(
      "SELECT datname FROM pg_database WHERE datname = current_setting('cron.database_name', "
      "true)");
  if (home.empty()) return;
  postgres::Connection cron = postgres::connect_as_admin(server, home[0][0]);
  if (cron.query("SELECT FROM pg_extension WHERE extname = 'pg_cron'").empty()) return;
  cron.query(sql, {std::to_string(server.address().port)});
}

}  // namespace

void forget_own_address(postgres::Connection& admin, const postgres::Server& server,
                        const std::string& password) {
  // Reading the empty catalog first spares nearly every build the planning of the long query.
  if (admin.query("SELECT FROM pg_foreign_server LIMIT 1").empty()) return;
  // The socket trusts its clients, so the password goes too. postgres_fdw must be told to allow
  // that.
  const postgres::Rows statements = admin.query(R"(
    WITH own AS (
      SELECT s.oid, srvname, srvoptions, fdwname FROM pg_foreign_server s JOIN pg_foreign_data_wrapper w ON w.oid = srvfdw
      WHERE 'port=' || $1 = ANY (srvoptions) AND NOT EXISTS (
        SELECT FROM pg_options_to_table(srvoptions) WHERE option_name IN ('host', 'hostaddr')
          AND option_value !~ '^(/|127\.|localhost$|::1$|$)'))
    SELECT format('ALTER SERVER %I OPTIONS (DROP %I)', srvname, option_name)
    FROM own, pg_options_to_table(srvoptions) WHERE option_name IN ('host', 'hostaddr', 'port')
    UNION ALL
    SELECT format('ALTER USER MAPPING FOR %s SERVER %I OPTIONS (%s)',
                  CASE WHEN umuser = 0 THEN 'PUBLIC' ELSE umuser::regrole::text END, srvname, change)
    FROM own JOIN pg_user_mapping ON umserver = own.oid, LATERAL (
      SELECT 'DROP password' WHERE 'password=' || $2 = ANY (umoptions)
      UNION ALL SELECT $$ADD password_required 'false'$$ WHERE fdwname = 'postgres_fdw' AND NOT EXISTS (
        SELECT FROM pg_options_to_table(umoptions) WHERE option_name = 'password_required')) AS changes (change))",
                                                {std::to_string(server.address().port), password});
  for (const auto& statement : statements) admin.query(statement[0]);
}

void suspend_jobs(postgres::Connection& admin, const postgres::Server& server) {
  update_jobs(admin, server, R"(
    UPDATE cron.job SET nodename = '', nodeport = 0
    WHERE nodeport = $1 AND nodename ~ '^(/|127\.|localhost$|::1$|$)')");
}

void resume_jobs(postgres::Connection& admin, const postgres::Server& server) {
  update_jobs(admin, server, "UPDATE cron.job SET nodeport = $1 WHERE nodeport = 0");
}

}  // namespace mayfly::builder
