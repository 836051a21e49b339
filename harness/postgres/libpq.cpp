#include "postgres/libpq.hpp"

#include <dlfcn.h>

#include <mutex>

#include "base/error.hpp"

namespace mayfly::postgres {
namespace {

constexpr const char* libpq_name = "libpq.so.5";

std::mutex libpq_prefix_mutex;
fs::path libpq_prefix;

std::vector<fs::path> libpq_candidates() {
  const std::scoped_lock lock(libpq_prefix_mutex);
  if (libpq_prefix.empty()) return {libpq_name};
  return {libpq_prefix / "lib" / libpq_name, libpq_prefix / "lib64" / libpq_name, libpq_name};
}

void* open_libpq() {
  for (const auto& candidate : libpq_candidates()) {
    if (void* library = dlopen(candidate.c_str(), RTLD_LAZY)) return library;
  }
  throw Error(
      "cannot load libpq ({}); install it (Debian and Ubuntu: libpq5), or run `mayfly install` for "
      "a PostgreSQL that has its own",
      dlerror());  // NOLINT(concurrency-mt-unsafe): glibc keeps the message for each thread.
}

}  // namespace

void prefer_libpq_of(const fs::path& prefix) {
  const std::scoped_lock lock(libpq_prefix_mutex);
  libpq_prefix = prefix;
}

void* libpq_handle() {
  static void* const library = open_libpq();
  return library;
}

}  // namespace mayfly::postgres
