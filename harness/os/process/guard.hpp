#pragma once

#include <sys/types.h>

#include <csignal>
#include <functional>
#include <optional>

#include "os/files.hpp"

// SIGKILL cannot be caught, so mayfly is two processes that clean up after each other. The *front*
// is the one that the user started: it only relays signals. The *worker* does the job, in a
// process group of its own. To the worker, the death of the front is one more interruption, and
// its destructors run as usual. If the worker dies, the front ends what it left and sweeps.

namespace mayfly::inline os {

using Sweep = std::function<void(const fs::path&)>;

/// Runs `work` in the worker and returns its exit status in the front, or dies of the signal that
/// the status stands for (see signal_behind()). `sweep` gets each folder from
/// sweep_if_killed() if the worker dies. Call it before any thread starts.
int run_guarded(const std::function<int()>& work, const Sweep& sweep);

/// Moves the rest of the work to a new front and worker, in a session of their own. It returns
/// twice, like fork(2): nothing in the new worker; and in the old one 0 after announce_ready(), or
/// the new worker's exit status if that ends first. Call it before any thread or child starts.
std::optional<int> detach();

/// Tells whoever started mayfly that it is ready. After detach() that is the old worker, and the
/// caller's streams, other descriptors and working directory are let go. Otherwise it is a service
/// manager, if there is one.
void announce_ready();

/// The signal of the Interrupted that follows the two calls below. The system never raises it in
/// the worker.
constexpr int caller_gone = SIGPIPE;

/// Interrupts the worker once the process that started mayfly has ended, however it ends.
void end_with_parent();

/// Interrupts the worker once standard input has ended.
void end_with_input();

/// Tells the front of a folder in which the worker is about to make something.
void sweep_if_killed(const fs::path& folder);

/// The process group that the user's command belongs in; 0 where that is the caller's own.
pid_t user_process_group();

}  // namespace mayfly::inline os
