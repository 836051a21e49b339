#include "os/process/foreground.hpp"

#include "os/signals.hpp"

namespace mayfly::inline os {

CommandResult run_command(Launch launch, const std::function<void()>& meanwhile) {
  launch.foreground = true;
  std::optional<Process> command;
  try {
    command.emplace(launch);
  } catch (const LaunchError& error) {
    throw CommandNotRun(error);
  }
  for (int signal = 0;;) {
    try {
      if (meanwhile) meanwhile();
      const ExitStatus status = command->wait();
      note_command_signal(status.signal);
      return {status, signal};
    } catch (const Interrupted& interrupted) {
      signal = interrupted.signal;
      if (signal == SIGKILL) throw;
      if (!interrupted.reached_group) command->send(signal);
    }
  }
}

}  // namespace mayfly::inline os
