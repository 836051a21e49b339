#pragma once

#include <functional>

#include "os/process/process.hpp"

namespace mayfly::inline os {

/// The user's command was not found or could not be executed.
class CommandNotRun : public Error {
 public:
  explicit CommandNotRun(const LaunchError& error)
      : Error("{}", error.what()), exit_status_(error.code() == ENOENT ? 127 : 126) {}

  [[nodiscard]] int exit_status() const { return exit_status_; }

 private:
  int exit_status_;
};

struct CommandResult {
  ExitStatus status;
  int signal = 0;  ///< The last signal that mayfly got meanwhile and passed on, or 0.
};

/// Runs the user's command to its end as if mayfly were not there: it has the terminal, and gets
/// each signal once. Throws CommandNotRun, and Interrupted only if mayfly itself was killed.
/// `meanwhile` is called once it has started, and again if a signal interrupts that. If it fails,
/// the command is killed.
CommandResult run_command(Launch launch, const std::function<void()>& meanwhile = nullptr);

}  // namespace mayfly::inline os
