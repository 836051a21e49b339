#pragma once

#include <sys/types.h>

#include <functional>

#include "os/files.hpp"

// SIGKILL cannot be caught, so mayfly is two processes that clean up after each other. The *front*
// is the one that the user started: it only relays signals. The *worker* does the job, in a
// process group of its own. To the worker, the death of the front is one more interruption, and
// its destructors run as usual. If the worker dies, the front ends what it left and sweeps.

namespace mayfly {

/// Runs `work` in the worker and returns its exit status in the front. `sweep` gets each folder
/// from sweep_if_killed() if the worker dies. Call it before any thread starts.
int run_guarded(const std::function<int()>& work,
                const std::function<void(const fs::path&)>& sweep);

/// Tells the front of a folder in which the worker is about to make something.
void sweep_if_killed(const fs::path& folder);

/// The process group that the user's command belongs in; 0 where that is the caller's own.
pid_t user_process_group();

}  // namespace mayfly
