#include <algorithm>
#include <array>
#include <random>

#include "bench/experiment.hpp"
#include "results/analysis.hpp"
#include "support/project.hpp"
#include "support/results.hpp"

namespace mayfly::testing {
namespace {

constexpr std::array names{"disk-durable", "tmpfs-durable", "disk", "tmpfs"};

struct World {
  std::vector<double> times;  ///< The true time of each variant.
  std::vector<double> noise = {0.05, 0.05, 0.05, 0.05};
  double drift = 0;   ///< Noise that a round's trials share.
  double stalls = 0;  ///< The chance that a trial takes half as long again.
  int rounds = 5;
  bool stops_once_settled = false;
  std::vector<double> in_files;  ///< Each variant's share in file calls, seen with 15% noise.
};

results::Result simulate(const World& world, std::mt19937& random) {
  std::normal_distribution<double> normal;
  std::vector<RunTimes> variants;
  variants.reserve(world.times.size());
  for (size_t i = 0; i < world.times.size(); ++i) variants.push_back({names.at(i), {}});
  results::Result result = result_of(variants);
  result.workload.run_time_alone = true;
  result.most_rounds = world.stops_once_settled ? bench::most_rounds : 0;
  const size_t rounds = world.stops_once_settled ? bench::most_rounds : world.rounds;
  for (size_t round = 0; round < rounds; ++round) {
    const double shared = std::exp(world.drift * normal(random));
    for (size_t i = 0; i < variants.size(); ++i) {
      const double stall = std::bernoulli_distribution(world.stalls)(random) ? 1.5 : 1;
      results::Trial& trial = result.variants[i].trials.emplace_back();
      trial.run = world.times[i] * shared * stall * std::exp(world.noise[i] * normal(random));
      if (world.in_files.empty()) continue;
      const double odds =
          world.in_files[i] / (1 - world.in_files[i]) * std::exp(0.15 * normal(random));
      trial.storage = {.busy_seconds = trial.run * odds / (1 + odds)};
    }
    if (world.stops_once_settled && results::Analysis(result).is_settled()) break;
  }
  return result;
}

double share_of(const std::string& label, const World& world,
                bool (*holds)(const results::Analysis&)) {
  std::mt19937 random(1);
  // Looking after every round costs as many analyses.
  const int experiments = world.stops_once_settled ? 1000 : 4000;
  int count = 0;
  for (int i = 0; i < experiments; ++i)
    count += holds(results::Analysis(simulate(world, random))) ? 1 : 0;
  const double share = static_cast<double>(count) / experiments;
  MESSAGE(fmt::format("{}: {:.1f}%", label, 100 * share));
  return share;
}

bool finds_a_difference(const results::Analysis& analysis) {
  return std::ranges::any_of(analysis.comparisons(), [](const results::Comparison& comparison) {
    const results::Verdict verdict = comparison.verdict;
    return verdict == results::Verdict::faster || verdict == results::Verdict::slower;
  });
}

bool finds_the_last_faster(const results::Analysis& analysis) {
  return analysis.comparisons().back().verdict == results::Verdict::faster;
}

TEST_CASE("simulation: equal variants are called different in at most 5% of experiments") {
  const std::vector<double> equal{1, 1, 1, 1};
  CHECK(share_of("equal", {equal}, finds_a_difference) <= 0.05);
  CHECK(share_of("equal, drifting", {.times = equal, .drift = 0.3}, finds_a_difference) <= 0.05);
  CHECK(share_of("equal, stalling", {.times = equal, .stalls = 0.1}, finds_a_difference) <= 0.05);
  CHECK(share_of("equal, noisy disks", {equal, {0.2, 0.03, 0.1, 0.03}}, finds_a_difference) <=
        0.05);
  CHECK(share_of("equal, 20 rounds", {.times = equal, .rounds = 20}, finds_a_difference) <= 0.05);
  // A single comparison has exactly 5%; the rest is three standard errors of this simulation.
  CHECK(share_of("equal, two variants", {{1, 1}}, finds_a_difference) <= 0.06);
}

TEST_CASE("simulation: stopping once settled keeps false verdicts within 5%") {
  const auto stopping = [](World world) {
    world.stops_once_settled = true;
    return world;
  };
  const std::vector<double> equal{1, 1, 1, 1};
  const std::vector<double> loud(4, 0.2);
  CHECK(share_of("stopping, equal", stopping({equal}), finds_a_difference) <= 0.05);
  CHECK(share_of("stopping, equal, two variants", stopping({{1, 1}}), finds_a_difference) <= 0.05);
  for (const double share : {0.03, 0.1, 0.3}) {
    CHECK(share_of(fmt::format("stopping, equal, 20% noise, {} in file calls", share),
                   stopping({.times = equal, .noise = loud, .in_files = std::vector(4, share)}),
                   finds_a_difference) <= 0.05);
  }
  CHECK(share_of("stopping, 20% shorter", stopping({{1, 1, 1, 0.8}}), finds_the_last_faster) >=
        0.9);
  CHECK(
      share_of(
          "stopping, 20% shorter in file calls, 20% noise",
          stopping({.times = {1, 1, 1, 0.8}, .noise = loud, .in_files = {0.24, 0.24, 0.24, 0.05}}),
          finds_the_last_faster) >= 0.9);
  CHECK(0.7 <= share_of("stopping, 20% shorter outside file calls",
                        stopping({.times = {1, 1, 1, 0.8}, .in_files = std::vector(4, 0.02)}),
                        finds_the_last_faster));
}

TEST_CASE("simulation: a 20% gain under 5% noise is found in at least 90% of experiments") {
  CHECK(share_of("20% shorter", {{1, 1, 1, 0.8}}, finds_the_last_faster) >= 0.9);
  CHECK(share_of("20% shorter, two variants", {{1, 0.8}}, finds_the_last_faster) >= 0.9);
  CHECK(share_of("1.2x, two variants", {{1.2, 1}}, finds_the_last_faster) >= 0.9);
  const std::vector<double> smaller_gain{1.2, 1.2, 1.2, 1};
  CHECK(share_of("1.2x, 6 rounds", {.times = smaller_gain, .rounds = 6}, finds_the_last_faster) >=
        0.9);
  CHECK(share_of("1.2x", {smaller_gain}, finds_the_last_faster) >= 0.8);
}

TEST_CASE("simulation: the advised number of rounds mostly settles a comparison") {
  std::mt19937 random(2);
  int advised = 0;
  int settled = 0;
  for (World world{{1.08, 1}}; advised < 300; world.rounds = 5) {
    const results::Speedup first =
        results::Analysis(simulate(world, random)).comparisons().front().speedup;
    if (first.verdict() != results::Verdict::inconclusive) continue;
    world.rounds = static_cast<int>(first.rounds_to_settle().value());
    ++advised;
    settled += finds_the_last_faster(results::Analysis(simulate(world, random))) ? 1 : 0;
  }
  MESSAGE(fmt::format("settled: {} of {}", settled, advised));
  CHECK(settled > 0.7 * advised);
}

TEST_CASE("the interval is Student's, on the logarithms of the paired ratios") {
  std::vector<double> baseline;
  for (const double logarithm : {0.1, 0.2, 0.3, 0.4, 0.5}) baseline.push_back(std::exp(logarithm));
  const std::vector<double> ones(5, 1);
  const double error = std::sqrt(0.025 / 5);
  CHECK(results::Speedup(baseline, ones, 1).estimate() == doctest::Approx(std::exp(0.3)));
  // From a table of t with four degrees of freedom, at 97.5% and 99.5%.
  CHECK(results::Speedup(baseline, ones, 1).interval()->low ==
        doctest::Approx(std::exp(0.3 - 2.77645 * error)));
  CHECK(results::Speedup(baseline, ones, 5).interval()->high ==
        doctest::Approx(std::exp(0.3 + 4.60409 * error)));
}

TEST_CASE("verdicts follow the interval") {
  const auto verdict = [](const std::vector<double>& times) {
    return results::Speedup(std::vector<double>(times.size(), 1), times, 1).verdict();
  };
  CHECK(verdict({0.5, 0.51, 0.49}) == results::Verdict::faster);
  CHECK(verdict({2, 2.01, 1.99}) == results::Verdict::slower);
  CHECK(verdict({1, 1, 1}) == results::Verdict::same);
  CHECK(verdict({0.98, 0.981, 0.979}) == results::Verdict::same);
  CHECK(verdict({0.8, 1.2, 1}) == results::Verdict::inconclusive);
  CHECK(verdict({0.01}) == results::Verdict::inconclusive);
}

TEST_CASE("the question on RAM is answered in whichever order the variants come") {
  const results::Result result = result_of({{"tmpfs", {1, 1}}, {"disk", {2, 2}}});
  const results::Analysis analysis(result);
  REQUIRE(analysis.comparisons().size() == 1);
  CHECK(analysis.comparisons()[0].speedup.estimate() == doctest::Approx(0.5));
  CHECK(analysis.answer(results::ram_question)->speedup.estimate() == doctest::Approx(2));
  CHECK(!analysis.answer(results::durability_question));
}

TEST_CASE("at the break-even both ways take equally long") {
  const double length = results::break_even_length(0.6, 1.5);
  CHECK(0.6 + length / 1.5 == doctest::Approx(length));
  CHECK(std::isinf(results::break_even_length(0.6, 1)));
  CHECK(std::isinf(results::break_even_length(0.6, 0.9)));
}

}  // namespace
}  // namespace mayfly::testing
