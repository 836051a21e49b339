#include "sandbox/pool/slot.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>

namespace mayfly {
namespace {

/// Every file is dated 2001 once it is right, so any write shows, however coarse the clock.
constexpr timespec untouched{.tv_sec = 1'000'000'000, .tv_nsec = 0};

void mark_untouched(const Fd& file) {
  const std::array<timespec, 2> times{{{.tv_nsec = UTIME_OMIT}, untouched}};
  if (futimens(file.get(), times.data()) != 0) throw_errno("cannot date a database file");
}

void repair(const Snapshot& snapshot, const Snapshot::File& original, const Fd& file) {
  if (ftruncate(file.get(), static_cast<off_t>(original.size)) != 0) {
    throw_errno("cannot restore {}", original.path);
  }
  std::array<char, Snapshot::chunk_size> buffer;
  for (size_t index = 0; index < original.chunks.size(); ++index) {
    const std::uint64_t offset = index * Snapshot::chunk_size;
    const size_t length = read_at(file.get(), buffer, offset);
    if (digest_of({buffer.data(), length}) != original.chunks[index].digest) {
      write_at(file.get(), snapshot.read_chunk(original, index, buffer.data()), offset);
    }
  }
}

/// False if `name` cannot be made right where it is.
bool refresh_file(int folder, const char* name, const Snapshot::File& original,
                  const DatabaseFiles& files) {
  struct stat status{};
  if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISREG(status.st_mode) ||
      status.st_nlink != 1) {
    return false;
  }
  if (status.st_mtim.tv_sec == untouched.tv_sec &&
      static_cast<std::uint64_t>(status.st_size) == original.size) {
    return true;
  }
  const Fd file(openat(folder, name, O_RDWR | O_NOFOLLOW | O_CLOEXEC));
  if (!file) return false;
  repair(*files.snapshot, original, file);
  mark_untouched(file);
  return true;
}

}  // namespace

void refresh_slot(const fs::path& folder, const DatabaseFiles& files,
                  const std::atomic<bool>& cancelled) {
  make_private_directories(folder);
  const Fd opened = open_file(folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
  give_to(files.owner, opened.get());
  const auto remove = [&](const std::string& name) {
    if (!remove_tree(folder / name)) throw_errno("cannot delete {}", (folder / name).string());
  };

  // Both lists are sorted, so one pass finds what is new, what is missing and what is in both.
  const std::vector<std::string> present = list_names(folder);
  auto next = present.begin();
  for (const auto& original : files.list()) {
    if (cancelled) throw Error("mayfly is stopping");
    const char* name = original.path.c_str() + files.prefix.size();
    while (next != present.end() && *next < name) remove(*next++);
    if (next != present.end() && *next == name) {
      ++next;
      if (refresh_file(opened.get(), name, original, files)) continue;
      remove(name);
    }
    mark_untouched(files.snapshot->restore_file(original, opened.get(), name, files.owner));
  }
  std::for_each(next, present.end(), remove);
}

}  // namespace mayfly
