#include "cli/output/experiment_progress.hpp"

#include <cmath>

#include "cli/output/console.hpp"

namespace mayfly::cli {
namespace {

constexpr size_t bar_width = 24;

std::string time_left(double seconds) {
  return seconds < 100 ? fmt::format(", about {:.0f} s left", std::ceil(seconds))
                       : fmt::format(", about {:.0f} min left", seconds / 60);
}

}  // namespace

ExperimentProgress::~ExperimentProgress() {
  show_progress("");
}

void ExperimentProgress::show(const bench::Progress& progress) {
  const bool is_new_stage = std::exchange(last_, progress).stage != progress.stage;
  std::string left;
  if (rounds_watch_) {
    left = time_left(rounds_watch_->seconds() *
                     static_cast<double>(progress.trials - progress.trials_done) /
                     static_cast<double>(progress.trials_done - warm_up_trials_));
  } else if (progress.stage.starts_with("round")) {
    rounds_watch_.emplace();
    warm_up_trials_ = progress.trials_done;
  }
  if (is_terminal(STDERR_FILENO)) {
    const std::string filled(bar_width * progress.trials_done / progress.trials, '#');
    show_progress(fmt::format("[{:.<{}}] {}: {}{}", filled, bar_width, progress.stage,
                              progress.variant, left));
  } else if (is_new_stage) {
    print_message(progress.stage + left);
  }
}

std::string ExperimentProgress::place() const {
  return fmt::format("{}, {}", last_.variant, last_.stage);
}

}  // namespace mayfly::cli
