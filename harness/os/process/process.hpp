#pragma once

#include <csignal>
#include <optional>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "os/account.hpp"
#include "os/environment.hpp"
#include "os/fd.hpp"
#include "os/process/end_watch.hpp"

namespace mayfly::inline os {

struct Launch {
  std::vector<std::string> arguments;  ///< The first is looked up in the environment's PATH.
  Environment environment;             ///< All that the child gets.
  fs::path directory;                  ///< Empty for the working directory.
  /// -1 is /dev/null, or mayfly's own stream in the foreground.
  int input = -1;
  int output = -1;
  int errors = -1;
  /// The user's command: it gets the process group, signal mask, umask and descriptors that
  /// mayfly was started with. Any other child gets a session of its own, which the terminal's
  /// signals do not reach, and no descriptor but its streams and `passed`.
  bool foreground = false;
  std::vector<int> passed;  ///< Descriptors that keep their numbers in the child.
  std::optional<Account> account;
  /// Sent by the destructor, and by the kernel when the *thread* that started the child ends.
  int stop_signal = SIGKILL;
};

struct ExitStatus {
  int code = 0;    ///< As a shell has it: 128+n for signal n.
  int signal = 0;  ///< The signal that ended the process, or 0.

  [[nodiscard]] bool ok() const { return code == 0; }
  /// "exited with status 3", "was killed by SIGSEGV".
  [[nodiscard]] std::string describe() const;
};

/// The program was not found or could not be executed.
class LaunchError : public SystemError {
 public:
  using SystemError::SystemError;
};

/// Owns a child process: the destructor stops it and waits.
class Process {
 public:
  explicit Process(const Launch& launch);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process() { stop(); }

  [[nodiscard]] pid_t pid() const { return pid_; }

  /// Becomes readable when the process ends; for wait_for().
  [[nodiscard]] int fd() const { return end_->fd(); }

  /// Does nothing once the process has been reaped.
  void send(int signal) const noexcept;

  /// The status, if the process has ended.
  std::optional<ExitStatus> poll() noexcept;

  /// Throws Interrupted.
  ExitStatus wait();

  /// Sends the stop signal, and SIGKILL if that has not worked after a few seconds.
  ExitStatus stop() noexcept;

 private:
  pid_t pid_;
  std::optional<EndWatch> end_;
  int stop_signal_;
  std::optional<ExitStatus> status_;
};

struct Captured {
  ExitStatus status;
  std::string output;
  std::string errors;
};

/// Runs to the end and returns the last megabyte of each stream that `launch` leaves at -1.
Captured capture(Launch launch);

/// Makes mayfly's own work independent of a closed standard stream and of a umask that shuts out
/// the owner. The user's command still gets both as they were. Call it first.
void normalise_inheritance();

}  // namespace mayfly::inline os
