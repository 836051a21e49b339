#include "os/file_system.hpp"

#include <linux/magic.h>
#include <sys/vfs.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/strings.hpp"

namespace mayfly::inline os {
namespace {

std::string type_name(std::uint32_t magic) {
  switch (magic) {
    case TMPFS_MAGIC:
      return "tmpfs";
    case RAMFS_MAGIC:
      return "ramfs";
    case EXT4_SUPER_MAGIC:
      return "ext4";
    case XFS_SUPER_MAGIC:
      return "xfs";
    case BTRFS_SUPER_MAGIC:
      return "btrfs";
    case F2FS_SUPER_MAGIC:
      return "f2fs";
    case OVERLAYFS_SUPER_MAGIC:
      return "overlay";
    case NFS_SUPER_MAGIC:
      return "nfs";
    case V9FS_MAGIC:
      return "9p";
    case 0x65735546:
      return "fuse";
    case 0x2fc12fc1:
      return "zfs";
    default:
      return fmt::format("{:#x}", magic);
  }
}

/// The number after `label` at the start of a line, as in /proc/meminfo and memory.stat.
std::optional<std::uint64_t> labelled_number(const std::string& text, const std::string& label) {
  const size_t at = ("\n" + text).find("\n" + label + " ");
  if (at == std::string::npos) return std::nullopt;
  return std::strtoull(text.c_str() + at + label.size(), nullptr, 10);
}

/// Page cache is left out of what is in use: the kernel gives it up on demand.
std::uint64_t cgroup_room(const fs::path& group, bool version1) {
  const auto text = try_read_file(group / (version1 ? "memory.limit_in_bytes" : "memory.max"));
  const auto limit = parse_number<std::uint64_t>(trim(text.value_or("")));
  if (!limit || *limit > (1ULL << 60)) return UINT64_MAX;
  const std::string stat = try_read_file(group / "memory.stat").value_or("");
  const std::uint64_t used = labelled_number(stat, version1 ? "total_rss" : "anon").value_or(0) +
                             labelled_number(stat, version1 ? "total_shmem" : "shmem").value_or(0);
  return *limit - std::min(*limit, used);
}

}  // namespace

std::uint64_t free_memory() {
  const auto available =
      labelled_number(try_read_file("/proc/meminfo").value_or(""), "MemAvailable:");
  std::uint64_t room = available ? *available * 1024 : UINT64_MAX;
  for (const auto& line : split(try_read_file("/proc/self/cgroup").value_or(""), '\n')) {
    const bool version1 = line.contains(":memory:");
    if (!version1 && !line.starts_with("0::")) continue;
    const std::string mount = version1 ? "/sys/fs/cgroup/memory" : "/sys/fs/cgroup";
    for (fs::path group = line.substr(line.find('/'));; group = group.parent_path()) {
      room = std::min(room, cgroup_room(mount + group.string(), version1));
      if (!group.has_relative_path()) break;
    }
  }
  return room;
}

FileSystem file_system_of(const fs::path& path) {
  struct statfs status{};
  if (statfs(path.c_str(), &status) != 0) throw_errno("cannot use {}", path.string());
  const auto magic = static_cast<std::uint32_t>(status.f_type);
  FileSystem found{.type = type_name(magic),
                   .in_memory = magic == TMPFS_MAGIC || magic == RAMFS_MAGIC,
                   .room = status.f_bavail * static_cast<std::uint64_t>(status.f_bsize)};
  if (found.in_memory) {
    const bool unlimited = status.f_blocks == 0;
    found.room = std::min(unlimited ? UINT64_MAX : found.room, free_memory());
  }
  return found;
}

}  // namespace mayfly::inline os
