#include "pool/slot.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/parallel.hpp"
#include "probe/libraries/deferred_table.hpp"

namespace mayfly::pool {
namespace {

/// Every file is dated 2001 once it is right, so any write shows, however coarse the clock.
constexpr timespec untouched{.tv_sec = probe::DeferredTable::untouched, .tv_nsec = 0};

void mark_untouched(const Fd& file) {
  const std::array<timespec, 2> times{{{.tv_nsec = UTIME_OMIT}, untouched}};
  if (futimens(file.get(), times.data()) != 0) throw_errno("cannot date a database file");
}

void repair(const snapshot::Snapshot& snapshot, const snapshot::Snapshot::File& original,
            const Fd& file) {
  if (ftruncate(file.get(), static_cast<off_t>(original.size)) != 0) {
    throw_errno("cannot restore {}", original.path);
  }
  std::array<char, snapshot::Snapshot::chunk_size> buffer;
  for (size_t index = 0; index < original.chunks.size(); ++index) {
    const std::uint64_t offset = index * snapshot::Snapshot::chunk_size;
    const size_t length = read_at(file.get(), buffer, offset);
    if (digest_of({buffer.data(), length}) != original.chunks[index].digest) {
      write_at(file.get(), snapshot.read_chunk(original, index, buffer.data()), offset);
    }
  }
}

bool is_untouched(const struct stat& status, const snapshot::Snapshot::File& original) {
  return status.st_mtim.tv_sec == untouched.tv_sec &&
         static_cast<std::uint64_t>(status.st_size) == original.size;
}

class OpenSlot {
 public:
  OpenSlot(const fs::path& folder, const DatabaseFiles& files)
      : folder_(folder),
        files_(files),
        all_(files.list()),
        opened_(open_file(folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW)) {}

  [[nodiscard]] const char* name_of(const snapshot::Snapshot::File& original) const {
    return original.path.c_str() + files_.prefix.size();
  }

  void remove(const std::string& name) const {
    if (!remove_tree(folder_ / name)) throw_errno("cannot delete {}", (folder_ / name).string());
  }

  void create(const snapshot::Snapshot::File& original) const {
    mark_untouched(
        files_.snapshot->restore_file(original, opened_.get(), name_of(original), files_.owner));
  }

  /// Null for a name that the snapshot does not have.
  [[nodiscard]] const snapshot::Snapshot::File* find(const std::string& name) const {
    const auto found = std::partition_point(all_.begin(), all_.end(),
                                            [&](const auto& file) { return name_of(file) < name; });
    return found != all_.end() && name_of(*found) == name ? &*found : nullptr;
  }

  /// Nothing unless it is a plain file that has no other name.
  [[nodiscard]] std::optional<struct stat> status_of(const char* name) const {
    struct stat status{};
    const bool is_plain = fstatat(opened_.get(), name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
                          S_ISREG(status.st_mode) && status.st_nlink == 1;
    return is_plain ? std::optional(status) : std::nullopt;
  }

  /// False if the file cannot be opened.
  [[nodiscard]] bool repair_in_place(const snapshot::Snapshot::File& original) const {
    const Fd file(openat(opened_.get(), name_of(original), O_RDWR | O_NOFOLLOW | O_CLOEXEC));
    if (!file) return false;
    repair(*files_.snapshot, original, file);
    mark_untouched(file);
    return true;
  }

  /// Returns whether the file is there. An emptied one has nothing left that is worth repairing.
  [[nodiscard]] bool repair_or_remove(const snapshot::Snapshot::File& original) const {
    const auto status = status_of(name_of(original));
    if (status && is_untouched(*status, original)) return true;
    if (status && (status->st_size > 0 || original.size == 0) && repair_in_place(original))
      return true;
    remove(name_of(original));
    return false;
  }

  void refresh(const snapshot::Snapshot::File& original) const {
    if (!repair_or_remove(original)) create(original);
  }

 private:
  const fs::path& folder_;
  const DatabaseFiles& files_;
  std::span<const snapshot::Snapshot::File> all_;
  Fd opened_;
};

}  // namespace

void refresh_slot(const fs::path& folder, const DatabaseFiles& files,
                  const std::atomic<bool>& cancelled) {
  make_private_directories(folder);
  give_to(files.owner, folder);
  const OpenSlot slot(folder, files);

  // Both lists are sorted, so one pass finds what is new, what is missing and what is in both.
  const std::vector<std::string> present = list_names(folder);
  const auto check_wanted = [&] {
    if (cancelled) throw Error("mayfly is stopping");
  };
  std::vector<const snapshot::Snapshot::File*> missing;
  auto next = present.begin();
  for (const auto& original : files.list()) {
    check_wanted();
    const char* name = slot.name_of(original);
    while (next != present.end() && *next < name) slot.remove(*next++);
    if (next != present.end() && *next == name) {
      ++next;
      slot.refresh(original);
    } else {
      missing.push_back(&original);
    }
  }
  while (next != present.end()) slot.remove(*next++);

  const bool is_worth_threads =
      present.empty() && snapshot::room_needed(files.list()) > large_database_bytes;
  parallel_for(missing.size(), is_worth_threads ? file_threads() : 1, [&](size_t index) {
    check_wanted();
    slot.create(*missing[index]);
  });
}

void refresh_slot(const fs::path& folder, const DatabaseFiles& files,
                  const std::set<std::string>& changed) {
  const OpenSlot slot(folder, files);
  for (const auto& name : changed) {
    if (const auto* original = slot.find(name)) {
      slot.refresh(*original);
    } else {
      slot.remove(name);
    }
  }
}

std::uint64_t refresh_partial_slot(const fs::path& folder, const DatabaseFiles& files,
                                   const std::optional<std::set<std::string>>& changed,
                                   std::vector<std::string>& present) {
  if (present.empty()) {
    make_private_directories(folder);
    give_to(files.owner, folder);
  }
  const OpenSlot slot(folder, files);
  if (!changed) present.clear();
  std::uint64_t bytes = 0;
  for (auto& name : changed ? std::vector(changed->begin(), changed->end()) : list_names(folder)) {
    const auto* original = slot.find(name);
    if (original == nullptr) slot.remove(name);
    const bool is_there = original != nullptr && slot.repair_or_remove(*original);
    if (is_there) bytes += original->size;
    const auto place = std::lower_bound(present.begin(), present.end(), name);
    const bool is_listed = place != present.end() && *place == name;
    if (is_there && !is_listed) present.insert(place, std::move(name));
    if (!is_there && is_listed) present.erase(place);
  }
  return bytes;
}

bool rewind_slot(const fs::path& folder, const DatabaseFiles& files,
                 const std::optional<std::set<std::string>>& changed, size_t count,
                 std::uint64_t largest) {
  // Reading more than this takes longer than new backends do.
  constexpr std::uint64_t most_bytes = 16 << 20;
  const OpenSlot slot(folder, files);
  std::vector<const snapshot::Snapshot::File*> written;
  std::vector<std::string> new_maps;
  std::uint64_t bytes = 0;
  size_t found = 0;
  for (auto& name : changed ? std::vector(changed->begin(), changed->end()) : list_names(folder)) {
    const auto* original = slot.find(name);
    // The server's cache of the catalog, which it writes under another name first.
    if (original == nullptr && name.starts_with("pg_internal.init")) continue;
    const auto status = slot.status_of(name.c_str());
    if (!status || std::cmp_greater(status->st_size, largest)) return false;
    if (original != nullptr) {
      ++found;
      if (is_untouched(*status, *original)) continue;
      written.push_back(original);
      bytes += original->size;
    } else if (name.ends_with("_fsm") || name.ends_with("_vm")) {
      // A map of free space or visibility that is empty is as good as none.
      if (status->st_size > 0) new_maps.push_back(std::move(name));
    } else {
      return false;
    }
  }
  if (bytes > most_bytes || (!changed && found != count)) return false;
  for (const auto& name : new_maps) fs::resize_file(folder / name, 0);
  for (const auto* original : written) {
    if (!slot.repair_in_place(*original)) throw_errno("cannot open {}", original->path);
  }
  return true;
}

}  // namespace mayfly::pool
