#include "results/storage_evidence.hpp"

#include <algorithm>
#include <cmath>

namespace mayfly::results {
namespace {

/// Two variants differ clearly if one has this many times the file calls of the other, for the
/// same other work, in each of two rounds. In more rounds a smaller factor is as clear.
constexpr double clear_ratio = 1.5;
/// Where file calls fill more of a run, two equal shares no longer mean equal time.
constexpr double saturated_share = 0.9;

/// The timed rounds are steady if their mean stands this many standard errors clear. After two
/// rounds of four variants, noise does that one time in twenty.
constexpr double steady_errors = 3.2;
/// A difference of this factor in every round is worth another round, however unsteady it is.
constexpr double gross_factor = 1.5;
/// With parallel workers the run may gain just a part of what the file calls do, but not this
/// small a part.
constexpr double least_part_gained = 0.125;

std::optional<std::vector<double>> shares_in_file_calls(const Variant& variant) {
  std::vector<double> shares;
  for (const Trial& trial : variant.trials) {
    if (!trial.storage) return std::nullopt;
    shares.push_back(std::min(trial.storage->busy_seconds / trial.run, 0.99));
  }
  return shares;
}

bool is_clearly_larger(const std::vector<double>& shares, const std::vector<double>& others) {
  const double ratio = std::pow(clear_ratio, 2 / static_cast<double>(shares.size()));
  return std::equal(shares.begin(), shares.end(), others.begin(), [&](double share, double other) {
    return share / (1 - share) > ratio * other / (1 - other);
  });
}

}  // namespace

std::optional<StorageEvidence> StorageEvidence::of(const Variant& baseline,
                                                   const Variant& variant) {
  const auto of_baseline = shares_in_file_calls(baseline);
  const auto of_variant = shares_in_file_calls(variant);
  if (!baseline.setup || !variant.setup || !of_baseline || !of_variant) return std::nullopt;
  StorageEvidence evidence;
  evidence.baseline_ = *of_baseline;
  evidence.variant_ = *of_variant;
  return evidence;
}

double StorageEvidence::factor() const {
  return std::exp(mean(log_factors()));
}

Interval StorageEvidence::bounds() const {
  return {1 - mean(variant_), 1 / (1 - mean(baseline_))};
}

Verdict StorageEvidence::verdict() const {
  const double largest = std::max(std::ranges::max(baseline_), std::ranges::max(variant_));
  if (1 / (1 - largest) <= negligible_factor) return Verdict::same;
  if (baseline_.size() < 2) return Verdict::inconclusive;

  const double band = std::log(negligible_factor);
  const std::vector<double> logs = log_factors();
  if (std::abs(mean(logs)) <= band) {
    const auto is_near = [&](double value) { return std::abs(value) <= 2 * band; };
    const bool is_sure = largest < saturated_share && std::ranges::all_of(logs, is_near);
    if (is_sure) return Verdict::same;
  } else if (is_clearly_larger(baseline_, variant_)) {
    return Verdict::faster;
  } else if (is_clearly_larger(variant_, baseline_)) {
    return Verdict::slower;
  }
  return Verdict::inconclusive;
}

bool StorageEvidence::is_doubted_by(const Speedup& stopwatch, double error) const {
  const double timed = std::log(stopwatch.estimate());
  const double spread = steady_errors * error;
  const double expected = std::log(factor());
  if (verdict() != Verdict::same) {
    const double gained = expected > 0 ? timed : -timed;
    return gained + spread < least_part_gained * std::abs(expected);
  }
  const Interval range = stopwatch.range();
  const bool is_steady =
      std::abs(timed) > std::log(negligible_factor) && std::abs(timed - expected) > spread;
  return is_steady || range.low > gross_factor || range.high < 1 / gross_factor;
}

std::vector<double> StorageEvidence::log_factors() const {
  std::vector<double> logs(baseline_.size());
  for (size_t i = 0; i < logs.size(); ++i) {
    logs[i] = std::log((1 - variant_[i]) / (1 - baseline_[i]));
  }
  return logs;
}

}  // namespace mayfly::results
