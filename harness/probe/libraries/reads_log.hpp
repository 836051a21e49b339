#pragma once

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdint>
#include <cstring>
#include <string_view>

// The log in which the libraries `reads` and `clock` tell mayfly what a program has done. It is
// shared memory, so writing to it cannot fail for want of a descriptor or of room on a disk, and
// is safe in a signal handler and between vfork and exec.

namespace mayfly::probe {

/// The path by which a program opens the log.
constexpr const char* log_variable = "MAYFLY_READS";
/// A folder whose files are not logged: the server's own.
constexpr const char* unlogged_variable = "MAYFLY_READS_EXCEPT";

/// Only the pages that are written take up memory.
constexpr std::uint64_t log_capacity = 128 << 20;

enum class Action : std::uint8_t {
  unfinished,      ///< The writer died in mid-record.
  look,            ///< stat, access and their kin.
  read,            ///< Also an open that may write, but keeps the content.
  list,            ///< The names follow the path, each after a NUL.
  list_modules,    ///< The same, by Python's import system.
  replace,         ///< A file is emptied, deleted, or moved over.
  append,          ///< A file is opened only to add to it.
  create,          ///< A file or folder is made if it is not there.
  execute,         ///< `number` is the process that is to run the program.
  execute_failed,  ///< It takes back the `execute` of that process.
  spawn,           ///< Logged afterwards. `number` is the new process, or 0 if there is none.
  start,           ///< The library has been loaded into a program, in process `number`.
  shell,           ///< A command is given to system() or popen().
  connect,         ///< To the path of a Unix socket, or else to port `number` of this machine.
  connect_remote,  ///< To another machine.
  variable,        ///< psql has read the environment.
  unseen,          ///< A call whose reads the library cannot follow.
  clock,           ///< The server has read the time for a statement.
  value_keyword,   ///< It has evaluated CURRENT_DATE, CURRENT_USER or another keyword of that kind.
};

/// It differs after any change to a file, even one that is undone.
struct FileState {
  std::uint64_t inode = 0;
  std::uint64_t size = 0;
  std::int64_t changed = 0;  ///< In nanoseconds since 1970.
  std::uint64_t type = 0;    ///< S_IFREG and so on; 0 if there is no such file.

  bool operator==(const FileState&) const = default;

  static FileState of(const struct stat& status) {
    return {status.st_ino, static_cast<std::uint64_t>(status.st_size),
            status.st_ctim.tv_sec * 1'000'000'000 + status.st_ctim.tv_nsec,
            status.st_mode & S_IFMT};
  }
};

/// Its text follows it, padded to a multiple of eight bytes.
struct LogRecord {
  std::uint32_t text_size = 0;
  Action action = Action::unfinished;
  std::int64_t number = 0;
  FileState state;  ///< Just before the call.

  [[nodiscard]] std::uint64_t size() const {
    return sizeof(LogRecord) + (text_size + 7ULL) / 8 * 8;
  }
};

/// The records follow it.
struct LogHead {
  std::uint64_t used = 0;  ///< By the records. It passes the capacity if some did not fit.

  void add(LogRecord record, std::string_view text) {
    record.text_size = static_cast<std::uint32_t>(text.size());
    const std::uint64_t start = __atomic_fetch_add(&used, record.size(), __ATOMIC_SEQ_CST);
    if (sizeof(LogHead) + start + record.size() > log_capacity) return;
    auto* place = reinterpret_cast<LogRecord*>(reinterpret_cast<char*>(this + 1) + start);
    Action action = record.action;
    record.action = Action::unfinished;
    *place = record;
    if (!text.empty()) std::memcpy(static_cast<void*>(place + 1), text.data(), text.size());
    __atomic_store(&place->action, &action, __ATOMIC_RELEASE);
  }
};

/// For the libraries: null if `path` is null or cannot be opened.
inline LogHead* map_log(const char* path) {
  const int file = path == nullptr ? -1 : open(path, O_RDWR | O_CLOEXEC);
  if (file < 0) return nullptr;
  void* memory = mmap(nullptr, log_capacity, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  close(file);
  return memory == MAP_FAILED ? nullptr : static_cast<LogHead*>(memory);
}

}  // namespace mayfly::probe
