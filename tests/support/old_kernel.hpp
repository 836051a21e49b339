#pragma once

#include <string>
#include <vector>

namespace mayfly::testing {

/// A command line that runs `words`, in the same process, under a seccomp filter that denies every
/// system call which Linux 4.18 lacks.
std::vector<std::string> on_old_kernel(std::vector<std::string> words);

}  // namespace mayfly::testing
