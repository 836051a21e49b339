#pragma once

#include <csignal>
#include <optional>
#include <string>
#include <vector>

#include "base/stopwatch.hpp"

namespace mayfly::inline os {

/// Thrown at a waiting point when a signal arrives. It is no std::exception, so that no handler
/// for failures swallows it.
struct Interrupted {
  int signal = 0;              ///< SIGKILL where the process that the user started is gone.
  bool reached_group = false;  ///< The user's command got it too, through its process group.
};

/// What the front process tells the worker (see guard.hpp). Signal 0 answers mark_group_joined().
struct RelayedSignal {
  int signal = 0;
  bool reached_group = false;
};

/// Blocks the signals that end a program, but for those that the caller set to be ignored, and
/// returns them. Call it once, before any thread starts.
sigset_t block_signals();

/// The mask from before block_signals(), for the user's command.
const sigset_t& original_signal_mask();

/// Makes this thread take `signals`, and those relayed over `channel`, at its waiting points.
/// Waits in other threads are never interrupted.
void take_signals(const sigset_t& signals, int channel);

/// Notes that a command has just joined the user's process group: it missed the signals to that
/// group which are still on their way here.
void mark_group_joined();

struct Watch {
  int fd;
  bool for_writing = false;
};

/// The one waiting point. Returns the index of a ready descriptor, or nothing after `timeout`.
/// Throws Interrupted.
std::optional<size_t> wait_for(const std::vector<Watch>& watches,
                               std::optional<Seconds> timeout = std::nullopt);

/// For long loops that never wait.
void throw_if_interrupted();

/// Notes the signal that ended the user's command, or 0 if it exited.
void note_command_signal(int signal);

/// The signal that an exit status of 128+n stands for, if the last interruption or the end of the
/// user's command was by that signal. Otherwise 0: a program may choose such a status freely.
int signal_behind(int status);

/// Ends this process by the signal. A shell ends its script after Ctrl-C only if the child does so.
/// It returns in a container's first process, which the kernel shields from signals.
void die_of(int signal);

/// "SIGTERM".
std::string signal_name(int signal);

}  // namespace mayfly::inline os
