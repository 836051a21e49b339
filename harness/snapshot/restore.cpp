#include "snapshot/restore.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>

#include "base/parallel.hpp"

namespace mayfly::snapshot {
namespace {

/// A small copy ends about when the postmaster is ready, so it leaves the postmaster a processor.
size_t copy_threads(const Snapshot& snapshot) {
  constexpr std::uint64_t small = 32 << 20;
  const size_t spare = snapshot.bytes() < small ? 1 : 0;
  return std::clamp<size_t>(processor_count() - spare, 1, file_threads());
}

/// Most catalog files are the same in all four databases. The largest come first, so that the
/// threads finish together.
std::vector<std::vector<const Snapshot::File*>> group_by_content(
    std::span<const Snapshot::File> files) {
  constexpr size_t most_open_files = 4;
  std::vector<const Snapshot::File*> sorted;
  for (const auto& file : files) {
    if (file.is_content()) sorted.push_back(&file);
  }
  std::sort(sorted.begin(), sorted.end(), [](const auto* a, const auto* b) {
    return std::tie(a->size, a->chunks) > std::tie(b->size, b->chunks);
  });
  std::vector<std::vector<const Snapshot::File*>> groups;
  for (const auto* file : sorted) {
    if (groups.empty() || groups.back().size() == most_open_files ||
        groups.back().front()->chunks != file->chunks) {
      groups.emplace_back();
    }
    groups.back().push_back(file);
  }
  return groups;
}

Fd open_data(const postgres::Cluster& cluster) {
  return open_file(cluster.data(), O_PATH | O_DIRECTORY | O_NOFOLLOW);
}

}  // namespace

void restore_shared_files(const Snapshot& snapshot, const postgres::Cluster& cluster) {
  const Fd data = open_data(cluster);
  for (const auto& folder : snapshot.folders()) {
    if (mkdirat(data.get(), folder.c_str(), 0700) != 0) throw_errno("cannot create {}", folder);
    give_to(cluster.account, cluster.data() / folder);
  }
  for (const auto& file : snapshot.files()) {
    if (file.is_content() || file.is_catalog_cache()) continue;
    snapshot.restore_file(file, data.get(), file.path.c_str(), cluster.account);
  }
}

void restore_databases(const Snapshot& snapshot, const postgres::Cluster& cluster) {
  const Fd data = open_data(cluster);
  const auto groups = group_by_content(snapshot.files());
  parallel_for(groups.size(), copy_threads(snapshot), [&](size_t index) {
    std::vector<Fd> copies;
    for (const auto* file : groups[index]) {
      copies.push_back(create_for(cluster.account, data.get(), file->path.c_str()));
    }
    snapshot.write_copies(*groups[index].front(), copies);
  });
}

void restore_catalog_caches(const Snapshot& snapshot, const postgres::Cluster& cluster) {
  const Fd data = open_data(cluster);
  for (const auto& file : snapshot.files()) {
    try {
      if (file.is_catalog_cache())
        snapshot.restore_file(file, data.get(), file.path.c_str(), cluster.account);
    } catch (const SystemError& error) {
      if (error.code() != EEXIST) throw;
    }
  }
}

void check_catalog_caches(const Snapshot& snapshot) {
  std::array<char, Snapshot::chunk_size> buffer;
  for (const auto& file : snapshot.files()) {
    for (size_t index = 0; file.is_catalog_cache() && index < file.chunks.size(); ++index)
      snapshot.read_chunk(file, index, buffer.data());
  }
}

}  // namespace mayfly::snapshot
