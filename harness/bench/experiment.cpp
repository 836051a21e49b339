#include "bench/experiment.hpp"

#include <algorithm>

#include "results/analysis.hpp"

namespace mayfly::bench {
namespace {

/// First starts only add to the break-even, so they get no more than this share of --max-time.
constexpr double share_for_first_starts = 0.25;

}  // namespace

void run_experiment(Host& host, const std::vector<VariantPlan>& plans, const Schedule& schedule,
                    const std::function<void(const Progress&)>& on_progress,
                    results::Result& result) {
  const Stopwatch elapsed;
  const double max_time = schedule.max_time.value_or(Seconds::max()).count();
  const size_t count = plans.size();
  const bool varies_setups = count > 1 && std::ranges::all_of(plans, &VariantPlan::is_setup_alone);
  // mayfly's own start and teardown are faster in RAM whatever the workload, and are judged apart.
  result.workload.run_time_alone |= varies_setups;
  result.most_rounds = schedule.rounds ? 0 : most_rounds;
  // A slow first run misleads the stopwatch, but hardly changes the time in file calls.
  result.warmed_up = schedule.rounds || !varies_setups || host.measures_in_warm_up();

  Progress progress{.rounds = schedule.rounds.value_or(most_rounds),
                    .may_stop_early = !schedule.rounds};
  progress.trials = (progress.rounds + (result.warmed_up ? 1 : 0)) * count;
  const auto announce = [&](size_t index) {
    progress.variant = plans[index].name;
    on_progress(progress);
    if (progress.stage != Progress::Stage::preparing) ++progress.trials_done;
  };

  for (size_t i = 0; i < count; ++i) {
    announce(i);
    host.add_variant(plans[i], result);
    if (elapsed.seconds() < share_for_first_starts * max_time) {
      host.time_first_start(plans[i], result.variants[i]);
    }
  }

  progress.stage = Progress::Stage::warm_up;
  Stopwatch step;
  for (size_t i = 0; i < count && result.warmed_up; ++i) {
    announce(i);
    host.warm_up(plans[i], result.variants[i]);
    // The remaining warm-ups give way to the first round.
    if (elapsed.seconds() + step.lap() * static_cast<double>(count + 1) > max_time) break;
  }

  progress.stage = Progress::Stage::round;
  for (progress.round = 1; progress.round <= progress.rounds; ++progress.round) {
    const double last_round = step.lap();
    result.out_of_time = progress.round > 1 && elapsed.seconds() + last_round > max_time;
    if (result.out_of_time) return;
    std::vector<results::Trial> trials(count);
    for (size_t turn = 0; turn < count; ++turn) {
      const size_t i = (progress.round - 1 + turn) % count;
      announce(i);
      trials[i] = host.run_trial(plans[i], result.variants[i]);
    }
    for (size_t i = 0; i < count; ++i) result.variants[i].trials.push_back(std::move(trials[i]));
    if (!schedule.rounds && results::Analysis(result).is_settled()) return;
  }
}

}  // namespace mayfly::bench
