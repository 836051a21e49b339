#include "sandbox/restore.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>

#include "os/parallel.hpp"

namespace mayfly {
namespace {

constexpr std::string_view databases = "base/";

/// A small copy ends about when the postmaster is ready, so it leaves the postmaster a processor.
size_t copy_threads(const Snapshot& snapshot) {
  constexpr std::uint64_t small = 32 << 20;
  const size_t spare = snapshot.bytes() < small ? 1 : 0;
  return std::clamp<size_t>(processor_count() - spare, 1, 4);
}

bool is_catalog_cache(const Snapshot::File& file) {
  return file.path.ends_with("/pg_internal.init");
}

Fd open_data(const Cluster& cluster) {
  return open_file(cluster.data(), O_PATH | O_DIRECTORY | O_NOFOLLOW);
}

}  // namespace

void restore_shared_files(const Snapshot& snapshot, const Cluster& cluster) {
  const Fd data = open_data(cluster);
  for (const auto& folder : snapshot.folders()) {
    if (mkdirat(data.get(), folder.c_str(), 0700) != 0) throw_errno("cannot create {}", folder);
    give_to(cluster.account, cluster.data() / folder);
  }
  for (const auto& file : snapshot.files()) {
    if (file.path.starts_with(databases) || is_catalog_cache(file)) continue;
    snapshot.restore_file(file, data.get(), file.path.c_str(), cluster.account);
  }
}

void restore_databases(const Snapshot& snapshot, const Cluster& cluster) {
  const Fd data = open_data(cluster);
  const auto files = snapshot.files_under(databases);
  parallel_for(files.size(), copy_threads(snapshot), [&](size_t index) {
    if (is_catalog_cache(files[index])) return;
    snapshot.restore_file(files[index], data.get(), files[index].path.c_str(), cluster.account);
  });
}

void restore_catalog_caches(const Snapshot& snapshot, const Cluster& cluster) {
  const Fd data = open_data(cluster);
  for (const auto& folder : {std::string("global/"), snapshot.note("database folder")}) {
    for (const auto& file : snapshot.files_under(folder + "pg_internal.init")) {
      try {
        snapshot.restore_file(file, data.get(), file.path.c_str(), cluster.account);
      } catch (const SystemError& error) {
        if (error.code() != EEXIST) throw;
      }
    }
  }
}

}  // namespace mayfly
