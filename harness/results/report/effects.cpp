#include "results/report/effects.hpp"

#include <fmt/core.h>

#include <cmath>

#include "base/strings.hpp"
#include "results/render/figures.hpp"

namespace mayfly::results {
namespace {

std::string timed_change(const Speedup& speedup) {
  const double share = saved_share(speedup.estimate());
  return fmt::format("{} {} time", format_share(share), share > 0 ? "less" : "more");
}

std::string file_calls_text(const Comparison& comparison) {
  return fmt::format(
      "file calls take {} on {} and {} on {}",
      format_seconds(file_call_seconds(*comparison.baseline)), comparison.baseline->name,
      format_seconds(file_call_seconds(*comparison.variant)), comparison.variant->name);
}

std::string effect_by_storage(const Comparison& comparison) {
  if (comparison.verdict == Verdict::same) {
    return "changes the run by less than 5%: " + file_calls_text(comparison);
  }
  return fmt::format(
      "{} up to {} {} the run: {}. The stopwatch showed {}, in too few rounds to "
      "be sure by itself",
      comparison.verdict == Verdict::faster ? "saves" : "adds", change_text(comparison),
      comparison.verdict == Verdict::faster ? "of" : "to", file_calls_text(comparison),
      timed_change(comparison.speedup));
}

std::string effect_by_stopwatch(const Comparison& comparison, std::string_view of_what) {
  const auto interval = comparison.speedup.interval();
  // The ends of so wide an interval would only puzzle.
  const bool is_vague = !interval || interval->high > 4 * interval->low;
  if (is_vague && comparison.verdict == Verdict::inconclusive) {
    return fmt::format("took {}, but that could well be noise", timed_change(comparison.speedup));
  }
  const std::string least = format_share(saved_share(interval->low));
  const std::string most = format_share(saved_share(interval->high));
  switch (comparison.verdict) {
    case Verdict::faster:
      return fmt::format("saves {} of the {}; the interval is {} to {}", change_text(comparison),
                         of_what, least, most);
    case Verdict::slower:
      return fmt::format("adds {} to the {}; the interval is {} to {}", change_text(comparison),
                         of_what, most, least);
    case Verdict::same:
      return fmt::format("changes the {} by less than 5%", of_what);
    default:
      return fmt::format("is within the noise: from {} less time to {} more", most, least);
  }
}

}  // namespace

std::string change_text(const Comparison& comparison) {
  const double share = saved_share(comparison.factor());
  return fmt::format("{} ({})", format_share(share),
                     format_seconds(std::abs(share) * comparison.baseline_seconds));
}

std::string effect_sentence(const Comparison& comparison, std::string_view of_what) {
  const std::string topic = topic_of(comparison);
  const std::string subject =
      topic.empty()
          ? fmt::format("{}, against {},", comparison.variant->name, comparison.baseline->name)
          : topic + (topic.contains(",") ? "," : "");
  std::string text =
      fmt::format("{} {}.", subject,
                  comparison.is_by_storage ? effect_by_storage(comparison)
                                           : effect_by_stopwatch(comparison, of_what));
  if (comparison.is_beyond_ceiling) {
    text += fmt::format(
        " That is more than the ceiling explains, as {}. The timed rounds win: the rest is spent "
        "where mayfly does not look.",
        file_calls_text(comparison));
  }
  return text;
}

std::string how_to_settle(const Comparison& comparison) {
  const Speedup& speedup = comparison.speedup;
  if (!speedup.interval()) return "One round cannot measure the noise: use --rounds 5 or more.";
  if (const auto rounds = speedup.rounds_to_settle()) {
    return fmt::format("About {0} rounds would settle it (--rounds {0}).", *rounds);
  }
  return "At this noise even 1,000 rounds would not settle it: try a quieter machine.";
}

std::string topic_of(const Comparison& comparison) {
  for (const auto& question : all_questions) {
    if (comparison.variant->setup == question.variant &&
        comparison.baseline->setup == question.baseline) {
      return std::string(question.topic);
    }
  }
  return "";
}

std::string pairing(const Comparison& comparison) {
  return fmt::format("{} against {}", comparison.variant->name, comparison.baseline->name);
}

double saved_share(double speedup) {
  return 1 - 1 / speedup;
}

double file_call_seconds(const Variant& variant) {
  return mean(samples(
      variant, [](const Trial& trial) { return trial.storage ? trial.storage->busy_seconds : 0; }));
}

}  // namespace mayfly::results
