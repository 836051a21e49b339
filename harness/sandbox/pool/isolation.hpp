#pragma once

#include <string>

#include "sandbox/pool/source.hpp"

namespace mayfly {

/// How each test gets a database of its own.
struct Isolation {
  std::string method;  ///< "recycle" or "clone".
  std::string reason;  ///< Why not "recycle".
};

/// Removes what prepare_isolation() added to the cluster, before more fixtures are loaded.
void undo_isolation(Connection& admin);

/// Decides the method for the seeded `database`, and adds to `notes` what origin_of() needs.
/// It goes by the note "background work".
void choose_isolation(const Cluster& cluster, const Server& server, Connection& admin,
                      const std::string& database, Snapshot::Notes& notes);

/// Makes the template if the choice was to clone. That ends every session in the database.
void prepare_isolation(const Server& server, const std::string& database, Snapshot::Notes& notes);

Isolation isolation_of(const Snapshot::Notes& notes);

/// Throws if the seeded database could be neither recycled nor cloned.
Origin origin_of(const Snapshot& snapshot, const Cluster& cluster);

}  // namespace mayfly
