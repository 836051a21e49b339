#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>

#include "base/stopwatch.hpp"

namespace mayfly::inline os {

/// From /proc/PID/stat.
struct ProcessStatus {
  bool is_zombie = false;
  pid_t parent = 0;
  std::uint64_t faults_of_reaped_children = 0;  ///< Grows with every child that it waits for.
};

/// Nothing if the process is gone or hidden.
std::optional<ProcessStatus> process_status(pid_t pid);

/// Waits for the end of any process, whatever signal arrives. Returns whether it has ended.
bool wait_for_end(pid_t pid, Seconds timeout);

}  // namespace mayfly::inline os
