#pragma once

#include <functional>
#include <string_view>

#include "results/result.hpp"
#include "results/statistics.hpp"

namespace mayfly::results {

struct Comparison {
  const Variant* variant;
  const Variant* baseline;
  Speedup speedup;
};

/// Two storage variants whose difference has a name.
struct Question {
  std::string_view variant;
  std::string_view baseline;
  std::string_view topic;
};

constexpr Question durability_question{"disk", "disk-durable", "Turning durability off"};
constexpr Question ram_question{"tmpfs", "disk", "RAM, with durability off"};
constexpr Question durable_ram_question{"tmpfs-durable", "disk-durable", "RAM, with durability on"};
constexpr Question both_question{"tmpfs", "disk-durable", "RAM and durability off together"};

/// When a new server on tmpfs beats a disk cluster that is running already, and so costs nothing
/// to start or to remove.
struct BreakEven {
  Comparison runs;     ///< Of the run times alone.
  double first_cost;   ///< Seconds to start with initdb and seeding, and to tear down.
  double cached_cost;  ///< The same from the snapshot; 0 where none was used.
};

/// The length on disk from which a suite repays `cost` seconds; infinite if it never does.
double break_even_length(double cost, double speedup);

/// One figure from each trial.
std::vector<double> samples(const Variant& variant, const std::function<double(const Trial&)>& of);

/// The conclusions from a result, which must outlive this.
class Analysis {
 public:
  explicit Analysis(const Result& result);

  [[nodiscard]] const Result& result() const { return result_; }

  /// Each variant against the first, and the questions on RAM and durability that this leaves
  /// open. None without a finished round.
  [[nodiscard]] const std::vector<Comparison>& comparisons() const { return comparisons_; }

  /// From one of comparisons(), turned round if need be.
  [[nodiscard]] std::optional<Comparison> answer(const Question& question) const;

  [[nodiscard]] std::vector<BreakEven> break_evens() const;

  /// The seconds that comparisons go by, one for each trial.
  [[nodiscard]] std::vector<double> times(const Variant& variant) const;

 private:
  [[nodiscard]] const Variant* find(std::string_view name) const;

  const Result& result_;
  std::vector<Comparison> comparisons_;
};

}  // namespace mayfly::results
