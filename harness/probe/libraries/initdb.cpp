// A library of its own, embedded in mayfly and preloaded into initdb and its backends.

#include <dlfcn.h>
#include <fcntl.h>
#include <pwd.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace {

std::array<char, PATH_MAX> in_run_directory(const char* name) {
  std::array<char, PATH_MAX> path{};
  std::snprintf(path.data(), path.size(), "%s/%s", std::getenv("MAYFLY_SHARED_MEMORY"), name);
  return path;
}

}  // namespace

// initdb refuses a user id that has no passwd entry, although it has no use for one.
extern "C" passwd* getpwuid(uid_t uid) {
  static std::array<char, 9> name{"postgres"};
  static std::array<char, 1> empty{};
  static passwd entry;
  entry = {name.data(), empty.data(), uid, uid, empty.data(), empty.data(), empty.data()};
  return &entry;
}

// It cannot be told to keep its shared memory out of /dev/shm, where a killed backend's segment
// could not be told from another server's.
extern "C" int shm_open(const char* name, int flags, mode_t mode) {
  return open(in_run_directory(name).data(), flags | O_CLOEXEC, mode);
}

extern "C" int shm_unlink(const char* name) {
  return unlink(in_run_directory(name).data());
}

// The server makes a collation of each locale that `locale -a` lists, and that ignores LOCPATH.
extern "C" FILE* popen(const char* command, const char* mode) {
  const auto real = reinterpret_cast<decltype(&popen)>(dlsym(RTLD_NEXT, "popen"));
  const bool lists_locales = std::strcmp(command, "locale -a") == 0;
  return real(
      lists_locales ? R"(locale -a; test -z "$MAYFLY_LOCALE" || echo "$MAYFLY_LOCALE")" : command,
      mode);
}
