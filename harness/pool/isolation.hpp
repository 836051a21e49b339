#pragma once

#include <string>

#include "pool/isolation_method.hpp"
#include "pool/recycler.hpp"

namespace mayfly::pool {

/// How each test gets a database of its own.
struct Isolation {
  IsolationMethod method = IsolationMethod::clone;  ///< Never `automatic`.
  std::string reason;                               ///< Why not `recycle`.
};

/// Removes what make_templates() added to the cluster, before more fixtures are loaded.
void drop_templates(postgres::Connection& admin, const snapshot::Seeded& seeded);

/// Describes a seeded database for Origins.
snapshot::DatabaseImage image_of(postgres::Connection& admin, const std::string& database);

/// Decides the method. `background_work` names what uses databases with no client asking. Throws if
/// `wanted` is `recycle` and that is ruled out.
Isolation choose_isolation(const postgres::Cluster& cluster, const postgres::Server& server,
                           postgres::Connection& admin, IsolationMethod wanted,
                           const std::string& background_work);

/// Makes the templates if the choice was to clone. That ends every session in the databases.
void make_templates(const postgres::Server& server, snapshot::Seeded& seeded);

Isolation isolation_of(const snapshot::Seeded& seeded);

}  // namespace mayfly::pool
