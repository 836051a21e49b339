#pragma once

#include <functional>

#include "bench/host.hpp"

namespace mayfly::bench {

/// How long an experiment goes on.
struct Schedule {
  std::optional<size_t> rounds;  ///< Nothing to stop once every question is settled.
  std::optional<Seconds> max_time;
};

/// The limit for an experiment that stops once it is settled.
constexpr size_t most_rounds = 8;

/// The step that is about to start.
struct Progress {
  enum class Stage { preparing, warm_up, round };

  Stage stage = Stage::preparing;
  size_t round = 0;
  size_t rounds = 0;
  bool may_stop_early = false;
  std::string variant;
  size_t trials_done = 0;  ///< The warm-up's included.
  size_t trials = 0;       ///< At most.
};

/// A warm-up of every variant where one is needed, then rounds, each starting one variant later
/// than the last. The first round is run whatever the time; a later one only if it should fit.
/// However it ends, `result` holds the finished rounds and no trial of another.
void run_experiment(Host& host, const std::vector<VariantPlan>& plans, const Schedule& schedule,
                    const std::function<void(const Progress&)>& on_progress,
                    results::Result& result);

}  // namespace mayfly::bench
