#pragma once

#include <atomic>
#include <string>

#include "os/change_log.hpp"
#include "pool/catalog.hpp"
#include "pool/slot.hpp"

namespace mayfly::pool {

/// What the pool's databases are made from.
struct Origin {
  std::string description;  ///< From describe_database().
  DatabaseFiles files;
  std::string template_name;  ///< The database to clone; empty to recycle `files`.
};

/// One of the pool's databases, or between uses the place for one.
struct Instance {
  std::string name;
  std::string oid;
  fs::path slot;  ///< The folder with its files, where they are recycled.
};

/// Makes and unmakes databases. Each call may come from another thread.
class Source {
 public:
  Source(const postgres::Cluster& cluster, const postgres::Server& server, Origin origin);

  [[nodiscard]] Catalog catalog() const { return {server_, origin_.description}; }

  /// Whether an instance that was used is quicker to fill than a new one.
  [[nodiscard]] bool recycles() const { return origin_.template_name.empty(); }

  /// The room that one database needs, and the room that is left.
  [[nodiscard]] std::uint64_t bytes() const { return bytes_; }
  [[nodiscard]] std::uint64_t room() const;

  /// Makes a database equal to the origin. If this throws, empty() is still due.
  void fill(Catalog& catalog, Instance& instance) const;

  /// Drops the database, and keeps the slot's files for the next fill().
  void empty(Catalog& catalog, Instance& instance) const;

  /// Deletes the files of an instance that is empty.
  void discard(const Instance& instance) const;

  /// Makes the calls that are copying files give up.
  void cancel() { cancelled_ = true; }

 private:
  const postgres::Cluster& cluster_;
  const postgres::Server& server_;
  Origin origin_;
  std::uint64_t bytes_;
  std::unique_ptr<ChangeLog> changes_;  ///< Only for a database of many files.
  std::atomic<bool> cancelled_ = false;
};

/// The folder that holds the slots.
fs::path slots_folder(const postgres::Cluster& cluster);

}  // namespace mayfly::pool
