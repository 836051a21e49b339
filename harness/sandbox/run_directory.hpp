#pragma once

#include "os/files.hpp"

namespace mayfly::sandbox {

/// Owns the private folder of one run, and holds a lock in it for as long as it lives.
class RunDirectory {
 public:
  /// The name is random and directly in `parent`, so no other user can make it first.
  explicit RunDirectory(const fs::path& parent);
  RunDirectory(const RunDirectory&) = delete;
  RunDirectory& operator=(const RunDirectory&) = delete;
  ~RunDirectory();

  [[nodiscard]] const fs::path& path() const { return path_; }

  /// Leaves the folder to the user: neither the destructor nor a sweep removes it.
  void keep();

 private:
  fs::path path_;
  Fd folder_lock_;
  Fd lock_;
};

/// Removes this user's run directories in `parent` whose owners have died.
void sweep_run_directories(const fs::path& parent) noexcept;

}  // namespace mayfly::sandbox
