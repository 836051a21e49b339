#include "results/statistics.hpp"

#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <numeric>

namespace mayfly::results {
namespace {

constexpr double false_alarm_rate = 0.05;
constexpr size_t most_rounds_advised = 1000;
/// The normal distribution's 80th percentile.
constexpr double four_in_five = 0.8416;

}  // namespace

std::string verdict_name(Verdict verdict) {
  switch (verdict) {
    case Verdict::faster:
      return "faster";
    case Verdict::slower:
      return "slower";
    case Verdict::same:
      return "same";
    default:
      return "inconclusive";
  }
}

Speedup::Speedup(const std::vector<double>& baseline, const std::vector<double>& variant,
                 size_t comparisons)
    : pairs_(baseline.size()), comparisons_(comparisons) {
  std::vector<double> logs(pairs_);
  for (size_t i = 0; i < pairs_; ++i) logs[i] = std::log(baseline[i] / variant.at(i));
  mean_ = mean(logs);
  if (pairs_ < 2) return;
  double squares = 0;
  for (const double value : logs) squares += (value - mean_) * (value - mean_);
  deviation_ = std::sqrt(squares / static_cast<double>(pairs_ - 1));
  margin_ = quantile(pairs_) * deviation_ / std::sqrt(pairs_);
}

double Speedup::estimate() const {
  return std::exp(mean_);
}

std::optional<Interval> Speedup::interval() const {
  if (pairs_ < 2) return std::nullopt;
  return Interval{std::exp(mean_ - margin_), std::exp(mean_ + margin_)};
}

Verdict Speedup::verdict() const {
  return pairs_ < 2 ? Verdict::inconclusive : verdict_with(margin_);
}

std::optional<size_t> Speedup::rounds_to_settle() const {
  if (pairs_ < 2) return std::nullopt;
  for (size_t rounds = pairs_ + 1; rounds <= most_rounds_advised;) {
    const double margin = (quantile(rounds) + four_in_five) * deviation_ / std::sqrt(rounds);
    if (verdict_with(margin) != Verdict::inconclusive) return rounds;
    const size_t step = rounds < 20 ? 1 : rounds < 100 ? 5 : 50;
    rounds += step - rounds % step;
  }
  return std::nullopt;
}

double Speedup::quantile(size_t pairs) const {
  const boost::math::students_t distribution(static_cast<double>(pairs - 1));
  return -boost::math::quantile(distribution,
                                false_alarm_rate / 2 / static_cast<double>(comparisons_));
}

Verdict Speedup::verdict_with(double margin) const {
  if (std::abs(mean_) + margin <= std::log(negligible_factor)) return Verdict::same;
  if (std::abs(mean_) <= margin) return Verdict::inconclusive;
  return mean_ > 0 ? Verdict::faster : Verdict::slower;
}

double mean(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

}  // namespace mayfly::results
