#include "service/project.hpp"

#include <sys/stat.h>

#include "base/error.hpp"

namespace mayfly::service {
namespace {

/// Of a symbolic link, both the link and its target.
bool is_owned_by_caller(const fs::path& path) {
  struct stat link{};
  struct stat target{};
  return lstat(path.c_str(), &link) == 0 && stat(path.c_str(), &target) == 0 &&
         link.st_uid == geteuid() && target.st_uid == geteuid();
}

bool is_repository_root(const fs::path& folder) {
  for (const char* name : {".git", ".hg", ".jj", ".svn"}) {
    if (access((folder / name).c_str(), F_OK) == 0) return true;
  }
  return false;
}

}  // namespace

Project find_project(const Notify& notify, const fs::path& start) {
  const fs::path first = start.empty() ? working_directory() : start;
  // The relative path also works where a folder above the working directory is closed to the user.
  fs::path reached = start;
  for (fs::path folder = first;; folder = folder.parent_path(), reached /= "..") {
    for (const char* name : {"mayfly.yaml", "mayfly.yml"}) {
      const fs::path file = reached / name;
      if (access(file.c_str(), F_OK) != 0) continue;
      if (folder == first || is_owned_by_caller(file)) return {folder, file, true};
      notify(fmt::format("{} is another user's, so it is not read; pass it to --config to trust it",
                         (folder / name).string()));
    }
    if (is_repository_root(reached)) return {.folder = folder, .has_marker = true};
    if (folder == folder.parent_path()) return {.folder = first};
  }
}

}  // namespace mayfly::service
