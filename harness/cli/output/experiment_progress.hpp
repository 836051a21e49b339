#pragma once

#include <optional>

#include "base/stopwatch.hpp"
#include "bench/experiment.hpp"

namespace mayfly::cli {

/// A bar on a terminal, and elsewhere one line for each round.
class ExperimentProgress {
 public:
  ~ExperimentProgress();

  void show(const bench::Progress& progress);

  /// "tmpfs, round 2 of 5": the step that was last shown.
  [[nodiscard]] std::string place() const;

 private:
  std::optional<bench::Progress> last_;
  std::optional<Stopwatch> rounds_watch_;
  size_t warm_up_trials_ = 0;
};

}  // namespace mayfly::cli
