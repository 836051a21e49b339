#pragma once

#include <atomic>
#include <set>
#include <span>

#include "snapshot/snapshot.hpp"

namespace mayfly::pool {

/// A copy of a database above this size gets several threads, and is not made ahead while a test
/// waits for another.
constexpr std::uint64_t large_database_bytes = 64 << 20;

/// The files of one database in a snapshot.
struct DatabaseFiles {
  const snapshot::Snapshot* snapshot = nullptr;
  std::string prefix;  ///< "base/16384/".
  std::optional<Account> owner;

  [[nodiscard]] std::span<const snapshot::Snapshot::File> list() const {
    return snapshot->files_under(prefix);
  }
};

/// Makes `folder` hold exactly these files, creating it if need be. It costs a stat for each file,
/// and a read of those that were written since the last call, of which only the chunks that differ
/// are written back. No database may be using the folder. Throws once `cancelled` is set.
void refresh_slot(const fs::path& folder, const DatabaseFiles& files,
                  const std::atomic<bool>& cancelled);

/// The same, where only the `changed` names have been touched since the last refresh.
void refresh_slot(const fs::path& folder, const DatabaseFiles& files,
                  const std::set<std::string>& changed);

/// For a slot whose missing files are deferred: repairs or deletes the files that are there, and
/// creates none. It looks only at the `changed` names where those are known, and keeps `present`,
/// the sorted names in the folder, up to date. Returns the size of the files that it looked at.
std::uint64_t refresh_partial_slot(const fs::path& folder, const DatabaseFiles& files,
                                   const std::optional<std::set<std::string>>& changed,
                                   std::vector<std::string>& present);

/// Repairs the slot of a database that stays open, so no file may be created, replaced or deleted.
/// It must hold `count` of the snapshot's files. It looks only at the `changed` names where those
/// are known. Returns false, with nothing written, if that cannot make it right, if a file is above
/// `largest` bytes, or if replacing the database is quicker.
bool rewind_slot(const fs::path& folder, const DatabaseFiles& files,
                 const std::optional<std::set<std::string>>& changed, size_t count,
                 std::uint64_t largest);

}  // namespace mayfly::pool
