#pragma once

#include <string>
#include <vector>

#include "os/file_system.hpp"

namespace mayfly::sandbox {

enum class Storage { automatic, tmpfs, disk };

/// "auto", "tmpfs" or "disk".
std::string storage_name(Storage storage);

struct StorageOptions {
  Storage storage = Storage::automatic;
  fs::path tmpfs_folder;  ///< Empty to search the usual places.
  fs::path disk_folder;
};

/// Where a run directory goes.
struct Place {
  Storage storage = Storage::tmpfs;  ///< Never `automatic`.
  fs::path folder;
  FileSystem file_system;
  std::string why_not_tmpfs;  ///< Set where `auto` fell back to disk.
};

/// The folders to try for tmpfs or disk, best first. They are not checked.
std::vector<fs::path> candidate_folders(const StorageOptions& options, Storage storage);

/// The first candidate that is of the right kind, writable, and has room for `bytes` and some
/// growth. Otherwise throws an Error that says what each one lacks.
Place choose_place(const StorageOptions& options, std::uint64_t bytes);

}  // namespace mayfly::sandbox
