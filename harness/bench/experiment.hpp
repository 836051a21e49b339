#pragma once

#include <functional>

#include "bench/host.hpp"

namespace mayfly::bench {

/// The step that is about to start.
struct Progress {
  std::string stage;  ///< "preparing", "warm-up", "round 2 of 5".
  std::string variant;
  size_t trials_done = 0;  ///< The warm-up's included.
  size_t trials = 0;
};

/// A warm-up of every variant, then `rounds` rounds, each starting one variant later than the last.
/// However it ends, `result` holds the finished rounds and no trial of another.
void run_experiment(Host& host, const std::vector<VariantPlan>& plans, size_t rounds,
                    const std::function<void(const Progress&)>& on_progress,
                    results::Result& result);

/// A result with no variants yet: this machine, and the time now.
results::Result begin_result(const Workload& workload);

}  // namespace mayfly::bench
