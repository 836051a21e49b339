#pragma once

#include <sys/types.h>

#include <functional>

// mayfly is a subreaper: when a descendant's parent ends, the descendant becomes mayfly's child, a
// *stray*. A child's id cannot pass to another process until it is reaped, so signalling only
// children never hits a stranger.

namespace mayfly::inline os {

/// Runs `spawn` and records its result as a child that has an owner, who must reap it.
pid_t spawn_owned(const std::function<pid_t()>& spawn);

/// Waits for an owned child and forgets it. Returns the status of waitpid(2).
int reap_owned(pid_t pid) noexcept;

/// Makes sure that none of the present children ever counts as a stray.
void disown_children();

/// Reaps the strays that have ended.
void reap_strays() noexcept;

/// Which strays to end. One that left the session chose to outlive its parent, as a build daemon
/// does.
enum class Strays { all, in_session };

/// Sends SIGTERM, then SIGKILL after two seconds, and waits until they and their descendants are
/// gone.
void end_strays(Strays which) noexcept;

}  // namespace mayfly::inline os
