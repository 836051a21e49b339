#include "sandbox/run_directory.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/error.hpp"
#include "base/random.hpp"
#include "os/process/guard.hpp"
#include "postgres/cluster.hpp"

namespace mayfly::sandbox {
namespace {

constexpr std::string_view prefix = "mayfly-";
constexpr size_t token_length = 12;

/// The marker repeats the folder's name, so a user's copy of a run directory is not taken for one.
fs::path marker_of(const fs::path& folder) {
  return folder / (folder.filename().string() + ".owned");
}

/// The marker goes last, so that a removal which is cut short is taken up by the next sweep.
void remove_run_directory(const fs::path& folder) noexcept {
  postgres::remove_orphaned_memory(folder / "data");
  for (const auto& name : list_names(folder, std::nothrow)) {
    if (folder / name != marker_of(folder) && !remove_tree(folder / name)) return;
  }
  remove_tree(folder);
}

}  // namespace

RunDirectory::RunDirectory(const fs::path& parent)
    : path_(parent / (std::string(prefix) + random_token(token_length))) {
  sweep_if_killed(parent);
  if (mkdir(path_.c_str(), 0700) != 0) throw_errno("cannot create a folder in {}", parent.string());
  try {
    // systemd-tmpfiles does not enter a locked folder, whose files may be weeks old and yet in use.
    folder_lock_ = open_file(path_, O_RDONLY | O_DIRECTORY);
    flock(folder_lock_.get(), LOCK_SH);
    // The marker is locked before it gets its name, or a sweep might take it for a dead run's.
    lock_ = open_file(path_ / "new", O_RDWR | O_CREAT | O_EXCL);
    if (flock(lock_.get(), LOCK_EX) != 0) throw_errno("cannot lock a file in {}", path_.string());
    fs::rename(path_ / "new", marker_of(path_));
  } catch (...) {
    remove_tree(path_);
    throw;
  }
}

RunDirectory::~RunDirectory() {
  if (lock_) remove_run_directory(path_);
}

void RunDirectory::keep() {
  fs::remove(marker_of(path_));
  lock_.close();
}

void sweep_run_directories(const fs::path& parent) noexcept {
  for (const auto& name : list_names(parent, std::nothrow)) {
    if (!name.starts_with(prefix) || name.size() != prefix.size() + token_length) continue;
    const fs::path folder = parent / name;
    struct stat status{};
    if (lstat(folder.c_str(), &status) != 0 || !S_ISDIR(status.st_mode) ||
        status.st_uid != geteuid()) {
      continue;
    }
    const Fd marker(open(marker_of(folder).c_str(), O_RDWR | O_NOFOLLOW | O_CLOEXEC));
    if (marker && flock(marker.get(), LOCK_EX | LOCK_NB) == 0) remove_run_directory(folder);
  }
}

}  // namespace mayfly::sandbox
