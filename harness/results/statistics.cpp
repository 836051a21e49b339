#include "results/statistics.hpp"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <numeric>

namespace mayfly::results {
namespace {

constexpr double false_alarm_rate = 0.05;
constexpr size_t most_rounds_advised = 1000;
/// The normal distribution's 80th percentile.
constexpr double four_in_five = 0.8416;

double squares_about_mean(const std::vector<double>& values) {
  const double middle = mean(values);
  double squares = 0;
  for (const double value : values) squares += (value - middle) * (value - middle);
  return squares;
}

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
                 size_t comparisons, double share_of_risk)
    : pairs_(baseline.size()), comparisons_(comparisons) {
  std::vector<double> logs(pairs_);
  for (size_t i = 0; i < pairs_; ++i) logs[i] = std::log(baseline[i] / variant.at(i));
  mean_ = mean(logs);
  range_ = {std::exp(std::ranges::min(logs)), std::exp(std::ranges::max(logs))};
  if (pairs_ < 2) return;
  deviation_ = std::sqrt(squares_about_mean(logs) / static_cast<double>(pairs_ - 1));
  margin_ = quantile(pairs_, share_of_risk) * deviation_ / std::sqrt(pairs_);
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

double Speedup::quantile(size_t pairs, double share_of_risk) const {
  const boost::math::students_t distribution(static_cast<double>(pairs - 1));
  return -boost::math::quantile(
      distribution, share_of_risk * false_alarm_rate / 2 / static_cast<double>(comparisons_));
}

Verdict Speedup::verdict_with(double margin) const {
  if (std::abs(mean_) + margin <= std::log(negligible_factor)) return Verdict::same;
  if (std::abs(mean_) <= margin) return Verdict::inconclusive;
  return mean_ > 0 ? Verdict::faster : Verdict::slower;
}

double pooled_error(const std::vector<std::vector<double>>& times) {
  const size_t rounds = times.front().size();
  if (rounds < 2) return 0;
  // What is left of the logarithms without each variant's mean and each round's.
  std::vector<std::vector<double>> by_round(rounds);
  for (std::vector<double> row : times) {
    for (double& time : row) time = std::log(time);
    const double middle = mean(row);
    for (size_t round = 0; round < rounds; ++round) by_round[round].push_back(row[round] - middle);
  }
  double squares = 0;
  for (const auto& round : by_round) squares += squares_about_mean(round);
  const double variance = squares / static_cast<double>((times.size() - 1) * (rounds - 1));
  return std::sqrt(2 * variance / static_cast<double>(rounds));
}

double mean(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

}  // namespace mayfly::results
