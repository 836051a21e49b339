#pragma once

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <cstring>

namespace mayfly::probe {

/// Which files of which database folders have yet to be copied from the snapshot. It lives in
/// memory that mayfly shares with the server's processes, and any of them may do the copying. The
/// files, their chunks, and for each folder a state for each file, follow this header in that
/// memory.
///
/// It is compiled into a preloaded library too, so it uses the C library alone.
struct DeferredTable {
  static constexpr size_t most_folders = 1024;
  static constexpr size_t chunk_size = size_t{128} * 1024;
  /// The date of a file that equals the snapshot's, so that any write shows, however coarse the
  /// clock.
  static constexpr time_t untouched = 1'000'000'000;

  struct Chunk {
    std::uint64_t offset;  ///< In the snapshot; 0 for a chunk of zeros.
    std::uint64_t high;    ///< Of its checksum.
    std::uint64_t low;
  };

  struct File {
    std::array<char, 32> name;
    std::uint64_t size;
    std::uint64_t first_chunk;
  };

  struct Folder {
    std::atomic<std::uint32_t> oid;  ///< 0 while the entry is free. It is set last.
    std::uint32_t first_file;        ///< Its files are sorted by name.
    std::uint32_t file_count;
  };

  /// Once a file is `present`, it is the server's to change or delete, and is never copied again.
  enum class State : char { pending, present };

  /// The kinds of call that must pass through the library for a missing file to go unnoticed.
  enum Call : unsigned {
    opens = 1,
    streams = 2,
    stats = 4,
    lists = 8,
    unlinks = 16,
    all_calls = 31
  };

  enum class Content { whole, none };

  /// These descriptors have the same numbers in mayfly and in the server.
  int own_fd;
  int snapshot_fd;
  int data_fd;
  uid_t uid;  ///< The owner of new files, or -1 for whoever makes them.
  gid_t gid;
  size_t file_count;
  size_t chunk_count;
  std::atomic<unsigned> calls_seen;
  std::atomic<bool> met_damage;
  std::atomic<size_t> folders_used;  ///< No later entry has ever been taken.
  std::array<Folder, most_folders> folders;

  static size_t bytes_for(size_t files, size_t chunks) {
    return sizeof(DeferredTable) + files * sizeof(File) + chunks * sizeof(Chunk) +
           most_folders * files;
  }

  File* files() { return reinterpret_cast<File*>(this + 1); }
  Chunk* chunks() { return reinterpret_cast<Chunk*>(files() + file_count); }

  /// One for each of the folder's files.
  std::atomic<State>* states(const Folder& folder) {
    return reinterpret_cast<std::atomic<State>*>(chunks() + chunk_count) +
           (&folder - folders.data()) * file_count;
  }

  Folder* find(std::uint32_t oid) {
    const auto end = folders.begin() + folders_used;
    const auto found =
        std::find_if(folders.begin(), end, [&](const Folder& folder) { return folder.oid == oid; });
    return found == end ? nullptr : &*found;
  }

  /// Makes sure that the file is no longer pending. Like the next, it returns false and sets errno
  /// if it fails. A name that the snapshot does not have is no failure.
  bool restore(Folder& folder, const char* name, Content content) {
    const std::uint32_t oid = folder.oid;
    const File* first = files() + folder.first_file;
    const File* end = first + folder.file_count;
    const File* found = std::partition_point(
        first, end, [&](const File& file) { return std::strcmp(file.name.data(), name) < 0; });
    return found == end || std::strcmp(found->name.data(), name) != 0 ||
           restore_once(folder, oid, found - first, content);
  }

  bool restore_all(Folder& folder) {
    const std::uint32_t oid = folder.oid;
    for (size_t index = 0; index < folder.file_count; ++index) {
      if (!restore_once(folder, oid, index, Content::whole)) return false;
    }
    return true;
  }

  /// Frees the entry. Once it returns, no process is still copying into the folder.
  void release(Folder& folder) {
    folder.oid = 0;
    if (lock(F_WRLCK, states(folder), file_count)) lock(F_UNLCK, states(folder), file_count);
  }

 private:
  /// The locks are the kernel's, so a process that is killed while it copies lets go of its own,
  /// and leaves the file pending.
  bool lock(short type, const std::atomic<State>* first, size_t count) {
    struct flock range{.l_type = type,
                       .l_start = first - states(folders.front()),
                       .l_len = static_cast<off_t>(count)};
    while (fcntl(own_fd, F_SETLKW, &range) != 0) {
      if (errno != EINTR) return false;
    }
    return true;
  }

  bool restore_once(Folder& folder, std::uint32_t oid, size_t index, Content content) {
    std::atomic<State>& state = states(folder)[index];
    if (state == State::present) return true;
    if (!lock(F_WRLCK, &state, 1)) return false;
    // The database may have been dropped meanwhile, and its entry taken by another.
    const bool is_needed = oid != 0 && folder.oid == oid && state == State::pending;
    const bool is_made = is_needed && create(oid, files()[folder.first_file + index], content);
    const int failure = errno;
    if (is_made) state = State::present;
    lock(F_UNLCK, &state, 1);
    errno = failure;
    return is_made || !is_needed;
  }

  bool create(std::uint32_t oid, const File& file, Content content) {
    std::array<char, 64> path;
    std::snprintf(path.data(), path.size(), "base/%u/%s", oid, file.name.data());
    constexpr int flags = O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC;
    int out = openat(data_fd, path.data(), flags, 0600);
    if (out < 0 && errno == EEXIST && unlinkat(data_fd, path.data(), 0) == 0) {
      out = openat(data_fd, path.data(), flags, 0600);
    }
    if (out < 0) return false;
    const bool is_made =
        (uid == static_cast<uid_t>(-1) || uid == geteuid() || fchown(out, uid, gid) == 0) &&
        (content == Content::none || copy(file, out));
    const int failure = errno;
    close(out);
    if (!is_made) unlinkat(data_fd, path.data(), 0);
    errno = failure;
    return is_made;
  }

  bool copy(const File& file, int out) {
    std::array<char, chunk_size> buffer;
    const Chunk* chunk = chunks() + file.first_chunk;
    for (std::uint64_t at = 0; at < file.size; at += chunk_size, ++chunk) {
      const size_t length = std::min<std::uint64_t>(chunk_size, file.size - at);
      if (chunk->offset == 0) {
        if (ftruncate(out, static_cast<off_t>(at + length)) != 0) return false;
        continue;
      }
      const ssize_t count =
          pread(snapshot_fd, buffer.data(), length, static_cast<off_t>(chunk->offset));
      if (count < 0) return false;
      const XXH128_hash_t hash = XXH3_128bits(buffer.data(), static_cast<size_t>(count));
      if (hash.high64 != chunk->high || hash.low64 != chunk->low) {
        met_damage = true;
        errno = EIO;
        return false;
      }
      for (size_t done = 0; done < length;) {
        const ssize_t written =
            pwrite(out, &buffer[done], length - done, static_cast<off_t>(at + done));
        if (written < 0 && errno != EINTR) return false;
        done += std::max<ssize_t>(written, 0);
      }
    }
    const std::array<timespec, 2> times{{{.tv_nsec = UTIME_OMIT}, {.tv_sec = untouched}}};
    return futimens(out, times.data()) == 0;
  }
};

}  // namespace mayfly::probe
