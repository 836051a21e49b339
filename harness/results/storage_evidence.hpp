#pragma once

#include "results/result.hpp"
#include "results/statistics.hpp"

namespace mayfly::results {

/// What the time in file calls says of two variants that differ in storage or durability alone.
///
/// Both do the same work outside those calls, so the share of each run that is left tells their
/// ratio. Other work on the machine stretches a run and its calls alike, which makes these shares
/// far steadier than the run times.
class StorageEvidence {
 public:
  /// Nothing for other variants, or if a trial has no storage time.
  static std::optional<StorageEvidence> of(const Variant& baseline, const Variant& variant);

  /// How many times as fast the variant's run is, if the run waited for every file call.
  [[nodiscard]] double factor() const;

  /// The factors if the baseline's file calls took no time (high), or the variant's (low).
  [[nodiscard]] Interval bounds() const;

  [[nodiscard]] Verdict verdict() const;

  /// Whether the timed rounds point so steadily to another verdict that more are needed.
  /// `error` is their pooled_error().
  [[nodiscard]] bool is_doubted_by(const Speedup& stopwatch, double error) const;

 private:
  [[nodiscard]] std::vector<double> log_factors() const;

  /// The share of each run in file calls.
  std::vector<double> baseline_;
  std::vector<double> variant_;
};

}  // namespace mayfly::results
