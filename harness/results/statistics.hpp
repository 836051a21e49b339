#pragma once

#include <optional>
#include <string>
#include <vector>

namespace mayfly::results {

/// Times that differ by less than this factor count as the same.
constexpr double negligible_factor = 1.05;

enum class Verdict { faster, slower, same, inconclusive };

std::string verdict_name(Verdict verdict);

struct Interval {
  double low = 0;
  double high = 0;
};

/// How many times as fast a variant is as its baseline, from times taken in pairs.
class Speedup {
 public:
  /// The times are positive, and there is at least one pair. The interval is Student's, on the
  /// logarithms of the ratios, widened (Bonferroni) so that those of all the `comparisons` hold
  /// together with 95% confidence. It is widened further if it gets only a `share_of_risk`.
  Speedup(const std::vector<double>& baseline, const std::vector<double>& variant,
          size_t comparisons, double share_of_risk = 1);

  /// The geometric mean of the ratios.
  [[nodiscard]] double estimate() const;

  /// The smallest and the largest ratio.
  [[nodiscard]] Interval range() const { return range_; }

  /// Nothing from a single pair.
  [[nodiscard]] std::optional<Interval> interval() const;

  [[nodiscard]] Verdict verdict() const;

  /// About what fixed number of rounds would give a verdict four times in five, if the gain and the
  /// noise are as they seem. Nothing from a single pair, or where a thousand would not do.
  [[nodiscard]] std::optional<size_t> rounds_to_settle() const;

 private:
  [[nodiscard]] double quantile(size_t pairs, double share_of_risk = 1) const;
  [[nodiscard]] Verdict verdict_with(double margin) const;

  size_t pairs_;
  size_t comparisons_;
  double mean_ = 0;
  double deviation_ = 0;
  double margin_ = 0;
  Interval range_;
};

/// The standard error of the logarithm of any speed-up between these variants, each a row of times
/// by round. It takes all to be equally noisy, and so has more to go on than one pair has. It is 0
/// from a single round.
double pooled_error(const std::vector<std::vector<double>>& times);

double mean(const std::vector<double>& values);

}  // namespace mayfly::results
