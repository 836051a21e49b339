#pragma once

#include <string>

#include "postgres/connection.hpp"

namespace mayfly::pool {

/// As JSON, all that the server keeps about a database outside its folder: its row, owner, grants,
/// settings, comment and labels, and the roles that it depends on. What follows from the contents
/// is taken from `copy`, where one is named.
std::string describe_database(postgres::Connection& admin, const std::string& name,
                              const std::string& copy = "");

/// SQL for a text that changes with the owner, grants, settings, comment and labels of the database
/// in `row` of pg_database, and with the roles that the objects in the database `oid` depend on.
std::string shared_digest_sql(const std::string& row, const std::string& oid);

/// The parts of a description, each as an SQL literal of JSON.
struct Description {
  explicit Description(const std::string& json);

  /// What a new copy needs: its row in pg_database, and its objects' rows in pg_shdepend.
  std::string contents;
  /// What statements in other databases can change, and so is written only at hand-out.
  std::string properties;
  /// The same with what only RoleMatch needs, such as the roles' passwords.
  std::string properties_and_roles;
};

/// A database's files and description refer to roles by oid, and tests may since have renamed or
/// dropped those roles, or made them again. This matches each to the role that has its name now,
/// or else its oid, and brings back any that has neither.
class RoleMatch {
 public:
  RoleMatch(postgres::Connection& admin, const Description& description);

  /// In place of the description's.
  [[nodiscard]] const std::string& properties() const { return properties_; }

  [[nodiscard]] bool changes_oids() const { return new_oids_ != "{}"; }

  /// Rewrites the owners, grants and policies in the database that `inside` is connected to.
  void apply(postgres::Connection inside) const;

 private:
  std::string new_oids_;  ///< A JSON object, by old oid.
  std::string properties_;
};

}  // namespace mayfly::pool
