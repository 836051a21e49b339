#pragma once

#include <optional>

#include "bench/experiment.hpp"
#include "os/stopwatch.hpp"

namespace mayfly {

/// A bar on a terminal, and elsewhere one line for each round.
class ExperimentProgress {
 public:
  ~ExperimentProgress();

  void show(const Progress& progress);

  /// "tmpfs, round 2 of 5": the step that was last shown.
  [[nodiscard]] std::string place() const;

 private:
  Progress last_;
  std::optional<Stopwatch> rounds_watch_;
  size_t warm_up_trials_ = 0;
};

}  // namespace mayfly
