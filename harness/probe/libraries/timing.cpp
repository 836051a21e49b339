// A library of its own, embedded in mayfly and preloaded into a server that is being timed. It adds
// up the time in file calls on the data directory, and follows each backend's socket.

#include <fcntl.h>
#include <stdio_ext.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstdlib>

#include "probe/libraries/stand_in.hpp"
#include "probe/libraries/timing_session.hpp"

namespace {

using namespace mayfly::probe;

/// What a call's time counts as.
enum class Use : std::uint8_t {
  none,  ///< The file is not on the server's storage.
  data,
  wal,
  sync,
};

/// Null until the postmaster listens, and so in any program that the server runs.
Tallies* tallies = nullptr;

/// By descriptor, what a write to it counts as. PostgreSQL keeps about a thousand open.
std::array<Use, 1 << 16> descriptors{};

Session session;
int client_socket = -1;
bool is_backend = false;
size_t parsed_but_unsent = 0;

/// The server works in its data directory, and names everything there by a relative path.
Use use_of(const char* path) {
  return tallies != nullptr && path != nullptr && path[0] != '/' ? Use::data : Use::none;
}

Use writing(int fd) {
  return static_cast<size_t>(fd) < descriptors.size() ? descriptors[fd] : Use::none;
}

Use use_of(int fd, Use use = Use::data) {
  return writing(fd) == Use::none ? Use::none : use;
}

void remember(int fd, Use use) {
  if (static_cast<size_t>(fd) < descriptors.size()) descriptors[fd] = use;
}

template <typename Call>
auto timed(Use use, const Call& call) {
  if (use == Use::none) return call();
  const Nanoseconds start = monotonic_now();
  tallies->in_files.enter(start);
  const auto result = call();
  const Nanoseconds end = monotonic_now();
  tallies->in_files.leave(end);
  tallies->file_time += end - start;
  if (use == Use::sync) tallies->sync_time += end - start;
  if (use == Use::wal) tallies->wal_write_time += end - start;
  return result;
}

/// The main file of a table or index is named by a number alone.
bool names_relation(std::string_view path) {
  return !path.empty() && path.back() >= '0' && path.back() <= '9' && !path.contains('.') &&
         !path.starts_with("pg_wal/");
}

int opened(int fd, const char* path, int flags) {
  if (fd < 0) return fd;
  Use use = use_of(path);
  if (use != Use::none) {
    if (std::string_view(path).starts_with("pg_wal/")) use = Use::wal;
    if ((flags & O_DSYNC) != 0) use = Use::sync;
    if (is_backend && (flags & O_EXCL) != 0 && names_relation(path)) session.created_relation();
  }
  remember(fd, use);
  return fd;
}

FILE* opened(FILE* stream, const char* path) {
  if (stream != nullptr) remember(fileno(stream), use_of(path));
  return stream;
}

Use closing(int fd) {
  if (fd == client_socket) client_socket = -1;
  const Use use = use_of(fd);
  remember(fd, Use::none);
  return use;
}

/// A write that only fills the stream's buffer is too short to be worth timing.
Use writing(FILE* stream, size_t bytes) {
  return __fpending(stream) + bytes < __fbufsize(stream) ? Use::none : use_of(fileno(stream));
}

void attach() {
  const int fd = descriptor_in(tallies_variable);
  if (fd < 0) return;
  void* memory = mmap(nullptr, sizeof(Tallies), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
  unsetenv(tallies_variable);
  if (memory == MAP_FAILED) return;
  tallies = static_cast<Tallies*>(memory);
  tallies->attached = true;
  // The server's log is on the same storage.
  remember(STDERR_FILENO, Use::data);
}

[[gnu::destructor]] void end_session() {
  if (is_backend) session.end(monotonic_now());
}

}  // namespace

// The function is looked up ahead, in the postmaster, as a signal handler may be the first to call.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define WRAP(Result, name, parameters)                             \
  MAYFLY_STAND_IN(Result, name, parameters);                       \
  [[maybe_unused]] static const auto found_##name = real_##name(); \
  Result stand_in_##name parameters

#define TIMED(Result, name, parameters, arguments, use)         \
  WRAP(Result, name, parameters) {                              \
    return timed(use, [&] { return real_##name() arguments; }); \
  }

// A program built for large files calls the second name. On 64-bit systems they are alike.
#define TIMED_BOTH(Result, name, ...) \
  TIMED(Result, name, __VA_ARGS__) TIMED(Result, name##64, __VA_ARGS__)

#define TIMED_OPEN(name, stream_name)                                                           \
  WRAP(int, name, (const char* path, int flags, mode_t mode)) {                                 \
    return opened(timed(use_of(path), [&] { return real_##name()(path, flags, mode); }), path,  \
                  flags);                                                                       \
  }                                                                                             \
  WRAP(FILE*, stream_name, (const char* path, const char* mode)) {                              \
    return opened(timed(use_of(path), [&] { return real_##stream_name()(path, mode); }), path); \
  }
// NOLINTEND(bugprone-macro-parentheses)

static_assert(sizeof(long) == 8, "offsets are passed on as long");

// clang-format off
TIMED_OPEN(open, fopen)
TIMED_OPEN(open64, fopen64)
TIMED(int, close, (int fd), (fd), closing(fd))
TIMED(int, fclose, (FILE* stream), (stream), closing(fileno(stream)))

TIMED(ssize_t, read, (int fd, void* to, size_t n), (fd, to, n), use_of(fd))
TIMED(ssize_t, __read_chk, (int fd, void* to, size_t n, size_t room), (fd, to, n, room), use_of(fd))
TIMED_BOTH(ssize_t, pread, (int fd, void* to, size_t n, long at), (fd, to, n, at), use_of(fd))
TIMED_BOTH(ssize_t, preadv, (int fd, void* to, int n, long at), (fd, to, n, at), use_of(fd))
TIMED(ssize_t, write, (int fd, void* from, size_t n), (fd, from, n), writing(fd))
TIMED_BOTH(ssize_t, pwrite, (int fd, void* from, size_t n, long at), (fd, from, n, at), writing(fd))
TIMED_BOTH(ssize_t, pwritev, (int fd, void* from, int n, long at), (fd, from, n, at), writing(fd))
TIMED(size_t, fwrite, (void* from, size_t size, size_t n, FILE* to), (from, size, n, to), writing(to, size * n))
TIMED(ssize_t, copy_file_range, (int in, void* from, int fd, void* to, size_t n, unsigned flags), (in, from, fd, to, n, flags), writing(fd))
TIMED_BOTH(long, lseek, (int fd, long at, int whence), (fd, at, whence), use_of(fd))
TIMED_BOTH(int, ftruncate, (int fd, long size), (fd, size), use_of(fd))
TIMED_BOTH(int, posix_fallocate, (int fd, long at, long n), (fd, at, n), use_of(fd))
TIMED_BOTH(int, posix_fadvise, (int fd, long at, long n, int advice), (fd, at, n, advice), use_of(fd))

TIMED(int, fsync, (int fd), (fd), use_of(fd, Use::sync))
TIMED(int, fdatasync, (int fd), (fd), use_of(fd, Use::sync))
TIMED(int, sync_file_range, (int fd, long at, long n, unsigned flags), (fd, at, n, flags), use_of(fd, Use::sync))

TIMED_BOTH(int, truncate, (const char* path, long size), (path, size), use_of(path))
TIMED(int, unlink, (const char* path), (path), use_of(path))
TIMED(int, rename, (const char* path, const char* to), (path, to), use_of(path))
TIMED(int, link, (const char* path, const char* to), (path, to), use_of(path))
TIMED(int, symlink, (const char* target, const char* path), (target, path), use_of(path))
TIMED(int, mkdir, (const char* path, mode_t mode), (path, mode), use_of(path))
TIMED(int, rmdir, (const char* path), (path), use_of(path))
TIMED(int, access, (const char* path, int mode), (path, mode), use_of(path))
TIMED_BOTH(int, stat, (const char* path, void* to), (path, to), use_of(path))
TIMED_BOTH(int, lstat, (const char* path, void* to), (path, to), use_of(path))
// What stat and lstat are called in a program built against glibc 2.32 or older.
TIMED_BOTH(int, __xstat, (int version, const char* path, void* to), (version, path, to), use_of(path))
TIMED_BOTH(int, __lxstat, (int version, const char* path, void* to), (version, path, to), use_of(path))
TIMED(void*, opendir, (const char* path), (path), use_of(path))
TIMED_BOTH(void*, readdir, (void* folder), (folder), use_of("."))
// clang-format on

WRAP(int, listen, (int fd, int backlog)) {
  if (tallies == nullptr) attach();
  return real_listen()(fd, backlog);
}

// The postmaster closes the socket once it has forked, and the child keeps it.
WRAP(int, accept, (int fd, void* address, void* size)) {
  const int accepted = real_accept()(fd, address, size);
  if (accepted >= 0 && tallies != nullptr && tallies->watch_sessions && !is_backend) {
    client_socket = accepted;
    session.accept(*tallies, monotonic_now());
  }
  return accepted;
}

WRAP(ssize_t, recv, (int fd, char* to, size_t size, int flags)) {
  if (fd != client_socket || (flags & MSG_PEEK) != 0) return real_recv()(fd, to, size, flags);
  is_backend = true;
  session.pause(monotonic_now());
  const ssize_t received = real_recv()(fd, to, size, flags);
  if (received <= 0) return received;
  session.received({to, static_cast<size_t>(received)});
  session.resume(monotonic_now());
  return received;
}

WRAP(ssize_t, send, (int fd, const char* from, size_t size, int flags)) {
  if (fd != client_socket || !is_backend) return real_send()(fd, from, size, flags);
  const Nanoseconds now = monotonic_now();
  session.pause(now);
  // What did not fit into the socket is offered again.
  if (size > parsed_but_unsent) {
    session.sending({from + parsed_but_unsent, size - parsed_but_unsent}, now);
    parsed_but_unsent = size;
  }
  const ssize_t sent = real_send()(fd, from, size, flags);
  if (sent <= 0) return sent;
  parsed_but_unsent -= sent;
  session.resume(monotonic_now());
  return sent;
}
