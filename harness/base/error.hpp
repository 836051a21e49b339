#pragma once

#include <fmt/core.h>

#include <cerrno>
#include <stdexcept>
#include <string>
#include <system_error>
#include <utility>

namespace mayfly::inline base {

/// The exit status for any failure of mayfly itself, as in env(1) and timeout(1).
constexpr int own_failure_status = 125;

/// A failure to tell the user about. The message says what went wrong, where, and the remedy.
class Error : public std::runtime_error {
 public:
  template <typename... Args>
  explicit Error(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

/// A failed system call: the action, then the system's reason.
class SystemError : public Error {
 public:
  SystemError(int code, const std::string& action)
      : Error("{}: {}{}", action, std::generic_category().message(code),
              code == EMFILE ? "; raise the limit (ulimit -n)" : ""),
        code_(code) {}

  [[nodiscard]] int code() const { return code_; }

 private:
  int code_;
};

/// Throws a SystemError for the current errno.
template <typename... Args>
[[noreturn]] void throw_errno(fmt::format_string<Args...> action, Args&&... args) {
  const int code = errno;
  throw SystemError(code, fmt::format(action, std::forward<Args>(args)...));
}

}  // namespace mayfly::inline base
