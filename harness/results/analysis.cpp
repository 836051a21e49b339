#include "results/analysis.hpp"

#include <algorithm>
#include <cmath>

namespace mayfly::results {
namespace {

using Pair = std::pair<const Variant*, const Variant*>;

bool has_both(const Pair& pair, const Pair& other) {
  return pair == other || pair == Pair(other.second, other.first);
}

}  // namespace

double break_even_length(double cost, double speedup) {
  return speedup > 1 ? cost / (1 - 1 / speedup) : INFINITY;
}

std::vector<double> samples(const Variant& variant, const std::function<double(const Trial&)>& of) {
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
  for (const auto& question :
       {durability_question, ram_question, durable_ram_question, both_question}) {
    const Pair asked(find(question.variant), find(question.baseline));
    const auto covers = [&](const Pair& pair) { return has_both(pair, asked); };
    if (asked.first && asked.second && std::none_of(pairs.begin(), pairs.end(), covers)) {
      pairs.push_back(asked);
    }
  }
  for (const auto& [variant, baseline] : pairs) {
    comparisons_.push_back({variant, baseline, {times(*baseline), times(*variant), pairs.size()}});
  }
}

std::optional<Comparison> Analysis::answer(const Question& question) const {
  const Variant* variant = find(question.variant);
  const Variant* baseline = find(question.baseline);
  if (!variant || !baseline || comparisons_.empty()) return std::nullopt;
  return Comparison{variant, baseline, {times(*baseline), times(*variant), comparisons_.size()}};
}

std::vector<BreakEven> Analysis::break_evens() const {
  std::vector<BreakEven> found;
  for (const auto& question : {both_question, ram_question, durable_ram_question}) {
    auto runs = answer(question);
    if (!runs || runs->variant->first_start == 0) continue;
    const Variant& tmpfs = *runs->variant;
    runs->speedup = Speedup(samples(*runs->baseline, &Trial::run), samples(tmpfs, &Trial::run),
                            comparisons_.size());
    const double teardown = mean(samples(tmpfs, &Trial::teardown));
    const bool cached = tmpfs.trials.front().cache == "hit";
    found.push_back({*runs, tmpfs.first_start + teardown,
                     cached ? mean(samples(tmpfs, &Trial::startup)) + teardown : 0});
  }
  return found;
}

std::vector<double> Analysis::times(const Variant& variant) const {
  return result_.workload.run_time_alone ? samples(variant, &Trial::run)
                                         : samples(variant, &Trial::total);
}

const Variant* Analysis::find(std::string_view name) const {
  for (const auto& variant : result_.variants) {
    if (variant.name == name) return &variant;
  }
  return nullptr;
}

}  // namespace mayfly::results
