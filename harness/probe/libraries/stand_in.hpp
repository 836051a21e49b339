#pragma once

#include <dlfcn.h>

#include <cstdlib>
#include <string_view>

// How a preloaded library takes the place of one of the C library's functions.

namespace mayfly::probe {

/// The version that programs call, for a function that glibc also keeps in an older one.
inline const char* present_version(std::string_view name) {
  if (name.starts_with("glob")) return "GLIBC_2.27";
#ifdef __x86_64__
  if (name.starts_with("posix_spawn")) return "GLIBC_2.15";
  if (name.starts_with("nftw")) return "GLIBC_2.3.3";
  if (name == "realpath") return "GLIBC_2.3";
#endif
  return nullptr;
}

/// The function that a stand-in replaces. Each library needs its own copy of this, as "next" counts
/// from the library that asks.
template <typename Function>
static Function* next_function(Function*& known, const char* name) {
  if (known != nullptr) return known;
  // Before glibc 2.36, dlsym gives the oldest version, and that realpath needs a buffer.
  const char* present = present_version(name);
  void* found = present == nullptr ? dlsym(RTLD_NEXT, name) : dlvsym(RTLD_NEXT, name, present);
  // Since glibc 2.33, __xstat and its kin are kept only under their first version.
  for (const char* version : {"GLIBC_2.2.5", "GLIBC_2.4", "GLIBC_2.17"}) {
    if (found == nullptr) found = dlvsym(RTLD_NEXT, name, version);
  }
  return known = reinterpret_cast<Function*>(found);
}

/// The descriptor whose number mayfly has put into `variable`, or -1.
inline int descriptor_in(const char* variable) {
  const char* number = std::getenv(variable);
  return number == nullptr ? -1 : static_cast<int>(std::strtol(number, nullptr, 10));
}

/// One of the server's own functions or variables. Null if it has none of that name.
template <typename Type>
Type* server_symbol(const char* name) {
  return reinterpret_cast<Type*>(dlsym(RTLD_DEFAULT, name));
}

}  // namespace mayfly::probe

/// Starts the definition of a stand-in for the C library's `name`, which its body calls as
/// `real_NAME()`. The C++ name differs, as the headers may define `name` inline or as a macro.
// NOLINTBEGIN(bugprone-macro-parentheses): they are types and parameter lists.
#define MAYFLY_STAND_IN(result, name, parameters)      \
  static auto real_##name() {                          \
    static result(*known) parameters = nullptr;        \
    return mayfly::probe::next_function(known, #name); \
  }                                                    \
  result stand_in_##name parameters asm(#name);        \
  result stand_in_##name parameters
// NOLINTEND(bugprone-macro-parentheses)
