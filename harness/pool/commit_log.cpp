#include "pool/commit_log.hpp"

#include <fcntl.h>
#include <unistd.h>

namespace mayfly::pool {

CommitLog::CommitLog(const postgres::Cluster& cluster, const snapshot::Snapshot& snapshot)
    : live_(cluster.data() / "pg_xact"), kept_(cluster.folder / "commit-log") {
  remove_tree(kept_);
  make_private_directories(kept_);
  keep();
  const Fd folder = open_file(kept_, O_RDONLY | O_DIRECTORY);
  for (const auto& file : snapshot.files_under("pg_xact/")) {
    const std::string name = fs::path(file.path).filename();
    if (names_.insert(name).second)
      snapshot.restore_file(file, folder.get(), name.c_str(), cluster.account);
  }
  restore();
}

void CommitLog::keep() {
  const std::lock_guard lock(mutex_);
  for (const auto& name : list_names(live_)) {
    if (link((live_ / name).c_str(), (kept_ / name).c_str()) == 0) {
      names_.insert(name);
    } else if (errno != EEXIST && errno != ENOENT) {
      throw_errno("cannot keep {}", (live_ / name).string());
    }
  }
}

void CommitLog::restore() {
  const std::lock_guard lock(mutex_);
  for (const auto& name : names_) {
    if (link((kept_ / name).c_str(), (live_ / name).c_str()) != 0 && errno != EEXIST)
      throw_errno("cannot restore {}", (live_ / name).string());
  }
}

}  // namespace mayfly::pool
