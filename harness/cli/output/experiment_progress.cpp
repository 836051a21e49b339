#include "cli/output/experiment_progress.hpp"

#include <cmath>

#include "cli/output/console.hpp"

namespace mayfly::cli {
namespace {

constexpr size_t bar_width = 24;

using Stage = bench::Progress::Stage;

std::string stage_text(const bench::Progress& progress) {
  if (progress.stage == Stage::preparing) return "preparing";
  if (progress.stage == Stage::warm_up) return "warm-up";
  return fmt::format("round {} of {}{}", progress.round, progress.may_stop_early ? "at most " : "",
                     progress.rounds);
}

std::string time_left(double seconds, bool is_limit) {
  const char* how = is_limit ? "at most" : "about";
  return seconds < 100 ? fmt::format(", {} {:.0f} s left", how, std::ceil(seconds))
                       : fmt::format(", {} {:.0f} min left", how, seconds / 60);
}

}  // namespace

ExperimentProgress::~ExperimentProgress() {
  show_progress("");
}

void ExperimentProgress::show(const bench::Progress& progress) {
  const bool is_new_stage =
      !last_ || last_->stage != progress.stage || last_->round != progress.round;
  last_ = progress;
  std::string left;
  if (rounds_watch_) {
    left = time_left(rounds_watch_->seconds() *
                         static_cast<double>(progress.trials - progress.trials_done) /
                         static_cast<double>(progress.trials_done - warm_up_trials_),
                     progress.may_stop_early);
  } else if (progress.stage == Stage::round) {
    rounds_watch_.emplace();
    warm_up_trials_ = progress.trials_done;
  }
  if (is_terminal(STDERR_FILENO)) {
    const std::string filled(bar_width * progress.trials_done / progress.trials, '#');
    show_progress(fmt::format("[{:.<{}}] {}: {}{}", filled, bar_width, stage_text(progress),
                              progress.variant, left));
  } else if (is_new_stage) {
    print_message(stage_text(progress) + left);
  }
}

std::string ExperimentProgress::place() const {
  return fmt::format("{}, {}", last_->variant, stage_text(*last_));
}

}  // namespace mayfly::cli
