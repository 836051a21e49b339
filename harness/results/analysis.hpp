#pragma once

#include <functional>
#include <string_view>

#include "results/storage_evidence.hpp"

namespace mayfly::results {

struct Comparison {
  const Variant* variant;
  const Variant* baseline;
  Speedup speedup;          ///< By the stopwatch alone.
  double baseline_seconds;  ///< The mean of what is compared.
  std::optional<StorageEvidence> storage;

  Verdict verdict = Verdict::inconclusive;
  bool is_by_storage = false;  ///< Whether the verdict rests on `storage`, not on the stopwatch.
  bool is_beyond_ceiling = false;  ///< Whether the stopwatch shows more than file calls explain.

  /// The speed-up according to what gave the verdict.
  [[nodiscard]] double factor() const {
    return is_by_storage ? storage->factor() : speedup.estimate();
  }
};

/// Two setups whose difference has a name.
struct Question {
  Setup variant;
  Setup baseline;
  std::string_view topic;
};

constexpr Question durability_question{on_disk, on_durable_disk, "Turning durability off"};
constexpr Question ram_question{on_tmpfs, on_disk, "RAM, with durability off"};
constexpr Question durable_ram_question{on_durable_tmpfs, on_durable_disk,
                                        "RAM, with durability on"};
constexpr Question both_question{on_tmpfs, on_durable_disk, "RAM and durability off together"};
inline constexpr std::array all_questions{durability_question, ram_question, durable_ram_question,
                                          both_question};

/// When a new server on tmpfs beats a disk cluster that is running already, and so costs nothing
/// to start or to remove. Each cost is the seconds to start and to tear down.
struct BreakEven {
  Comparison runs;
  double first_cost;   ///< With initdb and seeding.
  double initdb_cost;  ///< With initdb alone; 0 where the result does not tell them apart.
  double cached_cost;  ///< From the snapshot; 0 where none was used.
};

/// The length on disk from which a suite repays `cost` seconds; infinite if it never does.
double break_even_length(double cost, double speedup);

using Measure = std::function<double(const Trial&)>;

/// One figure from each trial.
std::vector<double> samples(const Variant& variant, const Measure& of);

/// The conclusions from a result, which must outlive this.
class Analysis {
 public:
  explicit Analysis(const Result& result);

  [[nodiscard]] const Result& result() const { return result_; }

  /// Each variant against the first, and the questions on RAM and durability that this leaves
  /// open. None without a finished round.
  [[nodiscard]] const std::vector<Comparison>& comparisons() const { return comparisons_; }

  /// Of the runs alone. Nothing if the result lacks one of the two setups.
  [[nodiscard]] std::optional<Comparison> answer(const Question& question) const;

  /// The answer on RAM that the advice goes by: without durability, unless every variant has it.
  [[nodiscard]] std::optional<Comparison> ram_answer() const;

  /// The same variants by mayfly's own start and teardown; nothing on an existing server.
  [[nodiscard]] std::optional<Comparison> overhead(const Comparison& runs) const;

  /// Whether more rounds have nothing to add.
  [[nodiscard]] bool is_settled() const;

  [[nodiscard]] std::vector<BreakEven> break_evens() const;

  /// The seconds that comparisons() go by, one for each trial.
  [[nodiscard]] std::vector<double> times(const Variant& variant) const;

 private:
  [[nodiscard]] const Variant* find(const Setup& setup) const;
  [[nodiscard]] Comparison by_stopwatch(const Variant& variant, const Variant& baseline,
                                        const Measure& of) const;
  [[nodiscard]] Comparison compare_runs(const Variant& variant, const Variant& baseline) const;

  const Result& result_;
  size_t count_ = 0;  ///< Of the comparisons.
  double run_error_ = 0;
  std::vector<Comparison> comparisons_;
};

}  // namespace mayfly::results
