// A library of its own, embedded in mayfly and preloaded into the seeding server, psql and the
// programs of a `command:` step. It logs what they read, run and connect to, and changes no result.
// It stands in for variadic functions with fixed parameters, which 64-bit Linux passes alike.

#include <link.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <cstdarg>

#include "probe/libraries/reads_notes.hpp"

using namespace mayfly::probe;

namespace {

using Words = char* const*;

bool has_connected = false;

/// Not by getenv(), which bash replaces with one that is not ready when libraries are loaded.
char* find_variable(std::string_view name) {
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    if (std::strncmp(*entry, name.data(), name.size()) == 0 && (*entry)[name.size()] == '=')
      return *entry + name.size() + 1;
  }
  return nullptr;
}

int note_library(dl_phdr_info* library, size_t /*size*/, void* /*data*/) {
  const std::string_view path = library->dlpi_name;
  if (path.contains('/') && !path.starts_with("/usr/lib") && !path.starts_with("/lib")) {
    note_path(Action::look, AT_FDCWD, library->dlpi_name);
  }
  return 0;
}

__attribute__((constructor)) void begin_logging() {
  const KeptErrno kept;
  if (const char* folder = find_variable(unlogged_variable))
    std::snprintf(unlogged_folder.data(), unlogged_folder.size(), "%s/", folder);
  the_log = map_log(find_variable(log_variable));
  std::array<char, PATH_MAX> program{};
  system_call(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", program.data(), program.size() - 1);
  note_path(Action::start, AT_FDCWD, program.data(), getpid());
  dl_iterate_phdr(note_library, nullptr);
}

/// Follows the search of execvp(3), as a program that appears earlier on PATH would be run instead.
void note_program(Action action, const char* name, bool searches, pid_t process) {
  const KeptErrno kept;
  if (!searches || std::strchr(name, '/') != nullptr)
    return note_path(action, AT_FDCWD, name, process);
  const char* rest = find_variable("PATH");
  for (rest = rest == nullptr ? "/bin:/usr/bin" : rest;; ++rest) {
    const auto length = static_cast<int>(std::strcspn(rest, ":"));
    std::array<char, PATH_MAX> path{};
    std::snprintf(path.data(), path.size(), "%.*s%s%s", length, rest, length > 0 ? "/" : "", name);
    rest += length;
    if (*rest == '\0' || system_call(SYS_faccessat, AT_FDCWD, path.data(), X_OK) == 0)
      return note_path(action, AT_FDCWD, path.data(), process);
    note_path(Action::look, AT_FDCWD, path.data());
  }
}

int note_failed_exec(int result) {
  note(Action::execute_failed, {}, getpid());
  return result;
}

int note_spawn(int failure, const char* name, bool searches, pid_t child, pid_t* wanted) {
  note_program(Action::spawn, name, searches, failure == 0 ? child : 0);
  if (failure == 0 && wanted != nullptr) *wanted = child;
  return failure;
}

/// The C library keeps the shell's process id to itself, so its start cannot be checked off.
void note_shell() {
  note(Action::shell);
  if (find_variable(log_variable) == nullptr || find_variable("LD_PRELOAD") == nullptr)
    note(Action::unseen, "a shell");
}

void note_connection(int socket, const sockaddr* address) {
  const KeptErrno kept;
  int type = 0;
  socklen_t size = sizeof type;
  getsockopt(socket, SOL_SOCKET, SO_TYPE, &type, &size);
  if (type != SOCK_STREAM) return;
  has_connected = true;
  if (address->sa_family == AF_UNIX) {
    const char* path = reinterpret_cast<const sockaddr_un*>(address)->sun_path;
    if (path[0] == '\0') note(Action::connect);
    note_path(Action::connect, AT_FDCWD, path);
  } else if (address->sa_family == AF_INET) {
    const auto* peer = reinterpret_cast<const sockaddr_in*>(address);
    const bool is_local = ntohl(peer->sin_addr.s_addr) >> 24 == 127;
    note(is_local ? Action::connect : Action::connect_remote, {}, ntohs(peer->sin_port));
  } else if (address->sa_family == AF_INET6) {
    const auto* peer = reinterpret_cast<const sockaddr_in6*>(address);
    const bool is_local =
        IN6_IS_ADDR_LOOPBACK(&peer->sin6_addr) ||
        (IN6_IS_ADDR_V4MAPPED(&peer->sin6_addr) && peer->sin6_addr.s6_addr[12] == 127);
    note(is_local ? Action::connect : Action::connect_remote, {}, ntohs(peer->sin6_port));
  } else {
    note(Action::connect_remote);
  }
}

/// A pattern with wildcards in its last part alone is a listing of one folder.
void note_pattern(const char* pattern) {
  const char* last_slash = std::strrchr(pattern, '/');
  const auto length = static_cast<int>(last_slash == nullptr ? 0 : last_slash + 1 - pattern);
  if (std::strcspn(pattern, "*?[{~\\") < static_cast<size_t>(length))
    return note(Action::unseen, "glob");
  std::array<char, PATH_MAX> folder{};
  std::snprintf(folder.data(), folder.size(), "%.*s.", length, pattern);
  note_listing(AT_FDCWD, folder.data());
}

void note_move(int from_folder, const char* from, int to_folder, const char* to) {
  note_path(Action::read, from_folder, from);
  note_path(Action::replace, to_folder, to);
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses,bugprone-reserved-identifier)

#define BEFORE(result, name, parameters, arguments, noting) \
  MAYFLY_STAND_IN(result, name, parameters) {               \
    noting;                                                 \
    return real_##name() arguments;                         \
  }
#define BEFORE_64(result, name, parameters, arguments, noting) \
  BEFORE(result, name, parameters, arguments, noting)          \
  BEFORE(result, name##64, parameters, arguments, noting)

// Most differ only in where the path stands among their arguments, which are all passed on.
#define ON_PATH(name, noting) \
  BEFORE(long, name, (const char* path, long a, long b, long c), (path, a, b, c), noting)
#define ON_PATH_AT(name, noting)                                             \
  BEFORE(long, name, (int folder, const char* path, long a, long b, long c), \
         (folder, path, a, b, c), noting)
#define NOTES(action, name) ON_PATH(name, note_path(Action::action, AT_FDCWD, path))
#define NOTES_AT(action, name) ON_PATH_AT(name, note_path(Action::action, folder, path))
#define CANNOT_FOLLOW(name) ON_PATH(name, note(Action::unseen, #name))

// The name of a temporary file is known only afterwards.
#define MAKES_TEMPORARY(name)                                 \
  MAYFLY_STAND_IN(long, name, (char* path, long a, long b)) { \
    const long result = real_##name()(path, a, b);            \
    note_path(Action::replace, AT_FDCWD, path);               \
    return result;                                            \
  }

// clang-format off
ON_PATH(open, note_open(AT_FDCWD, path, a))       ON_PATH(open64, note_open(AT_FDCWD, path, a))
ON_PATH(__open_2, note_open(AT_FDCWD, path, a))   ON_PATH(__open64_2, note_open(AT_FDCWD, path, a))
ON_PATH_AT(openat, note_open(folder, path, a))     ON_PATH_AT(openat64, note_open(folder, path, a))
ON_PATH_AT(__openat_2, note_open(folder, path, a)) ON_PATH_AT(__openat64_2, note_open(folder, path, a))

NOTES(look, stat) NOTES(look, stat64) NOTES(look, lstat) NOTES(look, lstat64)
NOTES(look, access) NOTES(look, eaccess) NOTES(look, euidaccess) NOTES(look, chdir)
NOTES(look, readlink) NOTES(look, __readlink_chk)
NOTES(look, realpath) NOTES(look, __realpath_chk) NOTES(look, canonicalize_file_name)
NOTES_AT(look, fstatat) NOTES_AT(look, fstatat64) NOTES_AT(look, statx)
NOTES_AT(look, faccessat) NOTES_AT(look, readlinkat)

NOTES(replace, creat) NOTES(replace, creat64) NOTES(replace, unlink) NOTES(replace, remove)
NOTES_AT(replace, unlinkat) NOTES(create, mkdir) NOTES_AT(create, mkdirat) NOTES(create, mkfifo)
MAKES_TEMPORARY(mkstemp) MAKES_TEMPORARY(mkstemp64) MAKES_TEMPORARY(mkdtemp)
MAKES_TEMPORARY(mkostemp) MAKES_TEMPORARY(mkostemp64) MAKES_TEMPORARY(mkstemps)
MAKES_TEMPORARY(mkostemps)

ON_PATH(opendir, note_listing(AT_FDCWD, path))
ON_PATH(scandir, note_listing(AT_FDCWD, path)) ON_PATH(scandir64, note_listing(AT_FDCWD, path))
ON_PATH_AT(scandirat, note_listing(folder, path)) ON_PATH_AT(scandirat64, note_listing(folder, path))

// These read folders inside the C library, where no stand-in is called.
CANNOT_FOLLOW(ftw) CANNOT_FOLLOW(ftw64) CANNOT_FOLLOW(nftw) CANNOT_FOLLOW(nftw64)
CANNOT_FOLLOW(fts_open) CANNOT_FOLLOW(fts64_open) CANNOT_FOLLOW(wordexp)
ON_PATH(glob, note_pattern(path)) ON_PATH(glob64, note_pattern(path))

ON_PATH(system, note_shell()) ON_PATH(popen, note_shell())

BEFORE_64(FILE*, fopen, (const char* path, const char* mode), (path, mode), note_stream(path, mode))
BEFORE_64(FILE*, freopen, (const char* path, const char* mode, FILE* stream), (path, mode, stream),
          note_stream(path, mode))
BEFORE_64(int, __xstat, (int version, const char* path, void* status), (version, path, status),
          note_path(Action::look, AT_FDCWD, path))
BEFORE_64(int, __lxstat, (int version, const char* path, void* status), (version, path, status),
          note_path(Action::look, AT_FDCWD, path))
BEFORE_64(int, __fxstatat, (int version, int folder, const char* path, void* status, int flags),
          (version, folder, path, status, flags), note_path(Action::look, folder, path))
BEFORE(DIR*, fdopendir, (int folder), (folder), note_listing(folder, ""))
BEFORE(long, getdents64, (int folder, void* entries, size_t size), (folder, entries, size),
       note_listing(folder, ""))
BEFORE(int, rename, (const char* from, const char* to), (from, to),
       note_move(AT_FDCWD, from, AT_FDCWD, to))
BEFORE(int, link, (const char* from, const char* to), (from, to),
       note_move(AT_FDCWD, from, AT_FDCWD, to))
BEFORE(int, renameat, (int a, const char* from, int b, const char* to), (a, from, b, to),
       note_move(a, from, b, to))
BEFORE(int, renameat2, (int a, const char* from, int b, const char* to, int flags),
       (a, from, b, to, flags), note_move(a, from, b, to))
BEFORE(int, linkat, (int a, const char* from, int b, const char* to, int flags),
       (a, from, b, to, flags), note_move(a, from, b, to))
BEFORE(int, connect, (int socket, const sockaddr* address, socklen_t size), (socket, address, size),
       note_connection(socket, address))
BEFORE(int, fexecve, (int file, Words words, Words variables), (file, words, variables),
       note(Action::unseen, "fexecve"))
// clang-format on

#define EXECUTES(name, searches)                                                 \
  MAYFLY_STAND_IN(int, name, (const char* path, Words words, Words variables)) { \
    note_program(Action::execute, path, searches, getpid());                     \
    return note_failed_exec(real_##name()(path, words, variables));              \
  }
#define SPAWNS(name, searches)                                                              \
  MAYFLY_STAND_IN(                                                                          \
      int, name,                                                                            \
      (pid_t * wanted, const char* path, void* a, void* b, Words words, Words variables)) { \
    pid_t child = 0;                                                                        \
    const int failure = real_##name()(&child, path, a, b, words, variables);                \
    return note_spawn(failure, path, searches, child, wanted);                              \
  }
#define EXECUTES_LIST(name, execute, has_variables)                          \
  int stand_in_##name(const char* path, char* first, ...) asm(#name);        \
  int stand_in_##name(const char* path, char* first, ...) {                  \
    std::array<char*, 1024> words{first};                                    \
    va_list rest;                                                            \
    va_start(rest, first);                                                   \
    for (size_t i = 1; words[i - 1] != nullptr && i + 1 < words.size(); ++i) \
      words[i] = va_arg(rest, char*);                                        \
    const Words variables = has_variables ? va_arg(rest, Words) : environ;   \
    va_end(rest);                                                            \
    return stand_in_##execute(path, words.data(), variables);                \
  }

    // clang-format off
EXECUTES(execve, false) EXECUTES(execv, false) EXECUTES(execvp, true) EXECUTES(execvpe, true)
SPAWNS(posix_spawn, false) SPAWNS(posix_spawnp, true)
EXECUTES_LIST(execl, execve, false) EXECUTES_LIST(execle, execve, true)
EXECUTES_LIST(execlp, execvpe, false)

/// Node and Rust make the calls that an old C library lacks by their numbers.
MAYFLY_STAND_IN(long, syscall, (long number, long a, const char* b, long c, long d, long e, long f)) {
  // clang-format on
  constexpr long io_uring_setup = 425;
  constexpr long openat2 = 437;
  constexpr long faccessat2 = 439;
  const auto folder = static_cast<int>(a);
  // Both would read unseen, and their callers have another way for kernels without them.
  if (the_log != nullptr && (number == io_uring_setup || number == openat2)) {
    errno = ENOSYS;
    return -1;
  }
  if (number == SYS_openat) note_open(folder, b, c);
  if (number == SYS_getdents64) note_listing(folder, "");
  if (number == SYS_statx || number == SYS_newfstatat || number == faccessat2)
    note_path(Action::look, folder, b);
  return real_syscall()(number, a, b, c, d, e, f);
}

/// Once psql is connected, it reads the environment only for \getenv, `~` and \connect.
char* stand_in_getenv(const char* name) asm("getenv");
char* stand_in_getenv(const char* name) {
  if (has_connected && std::strcmp(program_invocation_short_name, "psql") == 0) {
    Dl_info caller{};
    dladdr(__builtin_return_address(0), &caller);
    if (caller.dli_fname != nullptr && std::strstr(caller.dli_fname, ".so") == nullptr)
      note(Action::variable, name);
  }
  return find_variable(name);
}

// NOLINTEND(bugprone-macro-parentheses,bugprone-reserved-identifier)
