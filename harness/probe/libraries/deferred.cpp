// Preloaded into a server whose database files are not all there yet. Before a call that names such
// a file goes on, the file is copied from the snapshot; before a folder is listed, all of its files
// are. So the server cannot tell that any was missing.

// The fortified headers define some of these functions inline.
#undef _FORTIFY_SOURCE

#include <dirent.h>
#include <sys/mman.h>

#include <cstdlib>

#include "probe/libraries/deferred_table.hpp"
#include "probe/libraries/stand_in.hpp"

namespace {

using mayfly::probe::DeferredTable;
using Content = DeferredTable::Content;

DeferredTable* table = nullptr;
pid_t postmaster = 0;

__attribute__((constructor)) void attach() {
  const int fd = mayfly::probe::descriptor_in("MAYFLY_DEFERRED_TABLE");
  // Only mayfly's table has this seal. A program that the server starts may have another file here.
  const int seals = fcntl(fd, F_GET_SEALS);
  if (seals < 0 || (seals & F_SEAL_SHRINK) == 0) return;
  void* memory = mmap(nullptr, lseek(fd, 0, SEEK_END), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
  if (memory == MAP_FAILED) return;
  table = static_cast<DeferredTable*>(memory);
  postmaster = getpid();
}

const char* skip_separators(const char* path) {
  while (path[0] == '/' || (path[0] == '.' && (path[1] == '/' || path[1] == '\0'))) ++path;
  return path;
}

/// The folder that `path` names or is in, if it has deferred files. `rest` is what follows it.
/// Another cluster's path may match too, which only restores a file early.
DeferredTable::Folder* folder_of(const char* path, const char*& rest) {
  for (const char* at = std::strstr(path, "base/"); at != nullptr;
       at = std::strstr(at + 1, "base/")) {
    char* end = nullptr;
    const auto oid = static_cast<std::uint32_t>(std::strtoul(skip_separators(at + 4), &end, 10));
    rest = skip_separators(end);
    if (oid != 0 && std::strchr(rest, '/') == nullptr) return table->find(oid);
  }
  return nullptr;
}

/// Notes that the server's calls of this kind come here, which mayfly checks before it relies on
/// it.
bool sees(unsigned call) {
  if (table == nullptr) return false;
  if ((table->calls_seen & call) != call) table->calls_seen |= call;
  return true;
}

bool provide(const char* path, unsigned call = 0, Content content = Content::whole) {
  const char* name = nullptr;
  DeferredTable::Folder* folder = sees(call) ? folder_of(path, name) : nullptr;
  return folder == nullptr || table->restore(*folder, name, content);
}

bool provide_folder(const char* path) {
  const char* rest = nullptr;
  DeferredTable::Folder* folder = sees(DeferredTable::lists) ? folder_of(path, rest) : nullptr;
  // The postmaster lists every database as it starts, but only for temporary tables to delete.
  return folder == nullptr || getpid() == postmaster || table->restore_all(*folder);
}

/// For a program that the server starts, which may read any file in any way.
bool provide_everything() {
  if (table == nullptr) return true;
  return std::all_of(table->folders.begin(), table->folders.end(), [](auto& folder) {
    // A database that is being dropped has lost its folder already.
    return folder.oid == 0 || table->restore_all(folder) || errno == ENOENT;
  });
}

}  // namespace

// The stand-in calls the C library's own function if `ready` holds.
// NOLINTBEGIN(bugprone-macro-parentheses): they are argument lists.
#define WRAP(Result, name, parameters, arguments, ready, failed) \
  MAYFLY_STAND_IN(Result, name, parameters) {                    \
    return (ready) ? real_##name() arguments : (failed);         \
  }
// NOLINTEND(bugprone-macro-parentheses)

// On x86-64 and arm64 a variadic int arrives where a plain one does.
#define WRAP_OPEN(name)                                                            \
  WRAP(int, name, (const char* path, int flags, mode_t mode), (path, flags, mode), \
       provide(path, DeferredTable::opens), -1)
#define WRAP_FOPEN(name)                                                \
  WRAP(FILE*, name, (const char* path, const char* mode), (path, mode), \
       provide(path, DeferredTable::streams), nullptr)
#define WRAP_STAT(name)                                             \
  WRAP(int, name, (const char* path, void* status), (path, status), \
       provide(path, DeferredTable::stats), -1)
// A server that was built for a C library before 2.33 calls these in place of stat.
#define WRAP_OLD_STAT(name)                                                               \
  WRAP(int, name, (int version, const char* path, void* status), (version, path, status), \
       provide(path, DeferredTable::stats), -1)
#define WRAP_TRUNCATE(name)                                         \
  WRAP(int, name, (const char* path, off_t length), (path, length), \
       provide(path, 0, length == 0 ? Content::none : Content::whole), -1)

WRAP_OPEN(open)
WRAP_OPEN(open64)
WRAP_OPEN(__open_2)
WRAP_OPEN(__open64_2)
WRAP_FOPEN(fopen)
WRAP_FOPEN(fopen64)
WRAP_STAT(stat)
WRAP_STAT(stat64)
WRAP_STAT(lstat)
WRAP_STAT(lstat64)
WRAP_OLD_STAT(__xstat)
WRAP_OLD_STAT(__xstat64)
WRAP_OLD_STAT(__lxstat)
WRAP_OLD_STAT(__lxstat64)
WRAP_TRUNCATE(truncate)
WRAP_TRUNCATE(truncate64)
WRAP(int, access, (const char* path, int mode), (path, mode), provide(path), -1)
WRAP(int, unlink, (const char* path), (path), provide(path, DeferredTable::unlinks, Content::none),
     -1)
WRAP(int, rename, (const char* from, const char* to), (from, to), provide(from) && provide(to), -1)
WRAP(int, link, (const char* from, const char* to), (from, to), provide(from) && provide(to), -1)
WRAP(DIR*, opendir, (const char* path), (path), provide_folder(path), nullptr)
WRAP(FILE*, popen, (const char* command, const char* mode), (command, mode), provide_everything(),
     nullptr)
WRAP(int, system, (const char* command), (command), provide_everything(), -1)
