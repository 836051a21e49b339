#include "os/files.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "os/folder_entries.hpp"

namespace mayfly::inline os {
namespace {

constexpr int folder_flags = O_RDONLY | O_DIRECTORY | O_CLOEXEC;

std::uint64_t bytes_at(int parent, const char* name) {
  struct stat status{};
  if (fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) != 0) return 0;
  auto bytes = static_cast<std::uint64_t>(status.st_blocks) * 512;
  if (S_ISDIR(status.st_mode)) {
    const Fd folder(openat(parent, name, folder_flags | O_NOFOLLOW));
    for_each_entry(folder.get(),
                   [&](const char* child) { bytes += bytes_at(folder.get(), child); });
  }
  return bytes;
}

bool remove_at(int parent, const char* name) {
  constexpr size_t files_per_thread = 1000;
  constexpr size_t most_threads = 4;
  if (unlinkat(parent, name, 0) == 0 || errno == ENOENT) return true;
  // A process that is just ending may still add a file, so a folder gets a few passes.
  for (int pass = 0; pass < 4; ++pass) {
    const Fd folder(openat(parent, name, folder_flags | O_NOFOLLOW));
    std::vector<std::string> children;
    for_each_entry(folder.get(), [&](const char* child) { children.emplace_back(child); });
    // Most of a deletion is done outside the folder's lock, and on disk much of it is waiting.
    parallel_for(children.size(), std::min(children.size() / files_per_thread, most_threads),
                 [&](size_t index) { remove_at(folder.get(), children[index].c_str()); });
    if (unlinkat(parent, name, AT_REMOVEDIR) == 0 || errno == ENOENT) return true;
    if (errno != ENOTEMPTY) break;
  }
  return false;
}

std::string read_to_end(int fd, const fs::path& path) {
  std::string content;
  std::array<char, 16384> buffer;
  for (;;) {
    const ssize_t count = read(fd, buffer.data(), buffer.size());
    if (count < 0) throw_errno("cannot read {}", path.string());
    if (count == 0) return content;
    content.append(buffer.data(), static_cast<size_t>(count));
  }
}

}  // namespace

Fd open_file(const fs::path& path, int flags, mode_t mode) {
  Fd fd(open(path.c_str(), flags | O_CLOEXEC, mode));
  if (!fd) throw_errno("cannot {} {}", (flags & O_CREAT) != 0 ? "write" : "open", path.string());
  return fd;
}

Fd memory_file(std::string_view content) {
  Fd fd(memfd_create("mayfly", MFD_CLOEXEC));
  if (!fd) throw_errno("cannot create a file in memory");
  write_at(fd.get(), content, 0);
  return fd;
}

size_t read_at(int fd, std::span<char> buffer, std::uint64_t offset) {
  size_t done = 0;
  while (done < buffer.size()) {
    const ssize_t count =
        pread(fd, buffer.data() + done, buffer.size() - done, static_cast<off_t>(offset + done));
    if (count < 0) throw_errno("cannot read");
    if (count == 0) break;
    done += static_cast<size_t>(count);
  }
  return done;
}

std::string read_tail(int fd, std::uint64_t limit) {
  struct stat status{};
  if (fstat(fd, &status) != 0) throw_errno("cannot read");
  const auto size = static_cast<std::uint64_t>(status.st_size);
  std::string tail(std::min(size, limit), '\0');
  tail.resize(read_at(fd, tail, size - tail.size()));
  return tail;
}

std::string read_file(const fs::path& path) {
  return read_to_end(open_file(path, O_RDONLY).get(), path);
}

std::optional<std::string> try_read_file(const fs::path& path) {
  try {
    const Fd fd(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (fd) return read_to_end(fd.get(), path);
    return std::nullopt;
  } catch (const SystemError&) {
    return std::nullopt;
  }
}

void write_all(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(fd, bytes.data(), bytes.size());
    if (count < 0) throw_errno("cannot write");
    bytes.remove_prefix(static_cast<size_t>(count));
  }
}

void write_at(int fd, std::string_view bytes, std::uint64_t offset) {
  while (!bytes.empty()) {
    const ssize_t count = pwrite(fd, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (count < 0) throw_errno("cannot write");
    bytes.remove_prefix(static_cast<size_t>(count));
    offset += static_cast<std::uint64_t>(count);
  }
}

void write_file(const fs::path& path, std::string_view content, mode_t mode) {
  const Fd fd = open_file(path, O_WRONLY | O_CREAT | O_TRUNC, mode);
  try {
    write_all(fd.get(), content);
  } catch (const SystemError& error) {
    throw SystemError(error.code(), "cannot write " + path.string());
  }
}

void make_private_directories(const fs::path& path) {
  if (mkdir(path.c_str(), 0700) == 0 || errno == EEXIST) return;
  if (errno == ENOENT && path.has_relative_path() && path.has_parent_path()) {
    make_private_directories(path.parent_path());
    if (mkdir(path.c_str(), 0700) == 0 || errno == EEXIST) return;
  }
  throw_errno("cannot create the folder {}", path.string());
}

fs::path working_directory() {
  std::error_code deleted;
  return fs::current_path(deleted);
}

std::vector<std::string> list_names(const fs::path& directory) {
  std::vector<std::string> names;
  const Fd folder(open(directory.c_str(), folder_flags));
  const bool is_read =
      folder && for_each_entry(folder.get(), [&](const char* name) { names.emplace_back(name); });
  if (!is_read && std::ranges::count(std::array{ENOENT, ENOTDIR, ELOOP, EACCES, EPERM}, errno) == 0)
    throw_errno("cannot list {}", directory.string());
  std::sort(names.begin(), names.end());
  return names;
}

std::vector<std::string> list_names(const fs::path& directory, std::nothrow_t) noexcept {
  try {
    return list_names(directory);
  } catch (const SystemError&) {
    return {};
  }
}

std::string file_stamp(const fs::path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return "none";
  return fmt::format("{}@{}.{}", status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

std::uint64_t tree_bytes(const fs::path& root) {
  return bytes_at(AT_FDCWD, root.c_str());
}

bool remove_tree(const fs::path& root) noexcept {
  return remove_at(AT_FDCWD, root.c_str());
}

}  // namespace mayfly::inline os
