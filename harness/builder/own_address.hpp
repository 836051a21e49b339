#pragma once

#include <string>

#include "postgres/connection.hpp"
#include "postgres/server.hpp"

// A fixture can store the address of the server that it runs on. Each run has another, and the old
// port may by then be another server's.

namespace mayfly::builder {

/// Takes the seeding server's address and password out of the foreign servers of `admin`'s
/// database. With none given, libpq takes PGHOST and PGPORT, which each server sets to itself.
void forget_own_address(postgres::Connection& admin, const postgres::Server& server,
                        const std::string& password);

/// pg_cron has no default port. This gives its jobs one that reaches nothing, until resume_jobs().
void suspend_jobs(postgres::Connection& admin, const postgres::Server& server);

/// Points those jobs at `server`.
void resume_jobs(postgres::Connection& admin, const postgres::Server& server);

}  // namespace mayfly::builder
