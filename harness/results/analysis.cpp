#include "results/analysis.hpp"

#include <algorithm>
#include <cmath>

namespace mayfly::results {
namespace {

using Pair = std::pair<const Variant*, const Variant*>;

/// A smaller difference in start and teardown is not worth another round.
constexpr double least_overhead_to_settle = 0.1;

bool has_both(const Pair& pair, const Pair& other) {
  return pair == other || pair == Pair(other.second, other.first);
}

/// An experiment that may stop after any round has a chance of a false verdict at each. These
/// shares of the allowed chance add up to 1, and the last round gets the largest.
double share_of_risk(const Result& result) {
  constexpr double last_share = 0.4;
  if (result.most_rounds <= 2) return 1;
  if (result.rounds() >= result.most_rounds) return last_share;
  return (1 - last_share) / static_cast<double>(result.most_rounds - 2);
}

bool lies_outside(const Interval& interval, const Interval& bounds) {
  return interval.low > bounds.high || interval.high < bounds.low;
}

/// Whether the variant's start and teardown were much shorter in every round.
bool may_matter(const Comparison& overhead) {
  const auto& own = overhead.variant->trials;
  return std::equal(own.begin(), own.end(), overhead.baseline->trials.begin(),
                    [](const Trial& trial, const Trial& baseline) {
                      return baseline.overhead() - trial.overhead() >
                             std::max(least_overhead_to_settle,
                                      (negligible_factor - 1) * baseline.total());
                    });
}

}  // namespace

double break_even_length(double cost, double speedup) {
  return speedup > 1 ? cost / (1 - 1 / speedup) : INFINITY;
}

std::vector<double> samples(const Variant& variant, const Measure& of) {
  std::vector<double> values(variant.trials.size());
  std::transform(variant.trials.begin(), variant.trials.end(), values.begin(), of);
  return values;
}

Analysis::Analysis(const Result& result) : result_(result) {
  if (result.rounds() == 0) return;
  std::vector<Pair> pairs;
  for (size_t i = 1; i < result.variants.size(); ++i) {
    pairs.emplace_back(&result.variants[i], result.variants.data());
  }
  for (const auto& question : all_questions) {
    const Pair asked(find(question.variant), find(question.baseline));
    const auto covers = [&](const Pair& pair) { return has_both(pair, asked); };
    if (asked.first && asked.second && std::none_of(pairs.begin(), pairs.end(), covers)) {
      pairs.push_back(asked);
    }
  }
  count_ = pairs.size();
  std::vector<std::vector<double>> runs;
  runs.reserve(result.variants.size());
  for (const auto& variant : result.variants) runs.push_back(samples(variant, &Trial::run));
  if (count_ > 0) run_error_ = pooled_error(runs);
  for (const auto& [variant, baseline] : pairs) {
    comparisons_.push_back(result.workload.run_time_alone
                               ? compare_runs(*variant, *baseline)
                               : by_stopwatch(*variant, *baseline, &Trial::total));
  }
}

std::optional<Comparison> Analysis::answer(const Question& question) const {
  const Variant* variant = find(question.variant);
  const Variant* baseline = find(question.baseline);
  if (!variant || !baseline || comparisons_.empty()) return std::nullopt;
  return compare_runs(*variant, *baseline);
}

std::optional<Comparison> Analysis::ram_answer() const {
  const bool all_durable = std::ranges::all_of(result_.variants, &Variant::durable);
  return answer(all_durable ? durable_ram_question : ram_question);
}

std::optional<Comparison> Analysis::overhead(const Comparison& runs) const {
  for (const Variant* variant : {runs.variant, runs.baseline}) {
    if (std::ranges::min(samples(*variant, &Trial::overhead)) < 1e-9) return std::nullopt;
  }
  return by_stopwatch(*runs.variant, *runs.baseline, &Trial::overhead);
}

bool Analysis::is_settled() const {
  // One variant has no question. Three trials give its time.
  if (comparisons_.empty()) return result_.rounds() >= 3;
  const auto is_open = [](const Comparison& one) { return one.verdict == Verdict::inconclusive; };
  if (std::ranges::any_of(comparisons_, is_open)) return false;
  const auto ram = ram_answer();
  const auto own = ram && ram->verdict == Verdict::same ? overhead(*ram) : std::nullopt;
  return !(own && is_open(*own) && may_matter(*own));
}

std::vector<BreakEven> Analysis::break_evens() const {
  std::vector<BreakEven> found;
  for (const auto& question : {both_question, ram_question, durable_ram_question}) {
    const auto runs = answer(question);
    if (!runs || runs->variant->first_start == 0) continue;
    const Variant& tmpfs = *runs->variant;
    const double first_cost = tmpfs.first_start + mean(samples(tmpfs, &Trial::teardown));
    const double seeding = std::min(seconds_in(tmpfs.first_start_parts, Phase::seed), first_cost);
    found.push_back(
        {*runs, first_cost, tmpfs.first_start_parts.empty() ? 0 : first_cost - seeding,
         tmpfs.trials.front().is_from_snapshot() ? mean(samples(tmpfs, &Trial::overhead)) : 0});
  }
  return found;
}

std::vector<double> Analysis::times(const Variant& variant) const {
  return result_.workload.run_time_alone ? samples(variant, &Trial::run)
                                         : samples(variant, &Trial::total);
}

const Variant* Analysis::find(const Setup& setup) const {
  for (const auto& variant : result_.variants) {
    if (variant.setup == setup) return &variant;
  }
  return nullptr;
}

Comparison Analysis::by_stopwatch(const Variant& variant, const Variant& baseline,
                                  const Measure& of) const {
  const std::vector<double> before = samples(baseline, of);
  const Speedup speedup(before, samples(variant, of), count_, share_of_risk(result_));
  return {&variant, &baseline, speedup, mean(before), std::nullopt, speedup.verdict()};
}

Comparison Analysis::compare_runs(const Variant& variant, const Variant& baseline) const {
  Comparison comparison = by_stopwatch(variant, baseline, &Trial::run);
  comparison.storage = StorageEvidence::of(baseline, variant);
  if (!comparison.storage) return comparison;

  const StorageEvidence& storage = *comparison.storage;
  const Speedup& stopwatch = comparison.speedup;
  if (comparison.verdict == Verdict::same) return comparison;
  if (comparison.verdict == Verdict::inconclusive) {
    if (storage.verdict() == Verdict::inconclusive ||
        storage.is_doubted_by(stopwatch, run_error_)) {
      return comparison;
    }
  } else {
    comparison.is_beyond_ceiling = lies_outside(*stopwatch.interval(), storage.bounds());
    // A difference that the stopwatch proves may still be a negligible one.
    const bool is_negligible = storage.verdict() == Verdict::same &&
                               !comparison.is_beyond_ceiling &&
                               !storage.is_doubted_by(stopwatch, run_error_);
    if (!is_negligible) return comparison;
  }
  comparison.verdict = storage.verdict();
  comparison.is_by_storage = true;
  return comparison;
}

}  // namespace mayfly::results
