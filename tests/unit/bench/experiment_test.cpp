#include "bench/experiment.hpp"

#include <cmath>

#include "support/project.hpp"

namespace mayfly::testing {
namespace {

/// Notes what it is asked, and gives each trial its number as its time.
struct Recorder : bench::Host {
  void add_variant(const bench::VariantPlan& plan, results::Result& result) override {
    result.variants.push_back({.name = plan.name, .setup = plan.setup});
  }
  void warm_up(const bench::VariantPlan& plan, results::Variant& /*variant*/) override {
    warmed += plan.name;
  }
  results::Trial run_trial(const bench::VariantPlan& plan, results::Variant& /*variant*/) override {
    if (trials == failing_trial) throw Error("it broke");
    timed += plan.name;
    ++trials;
    return trial_number(trials);
  }
  [[nodiscard]] bool measures_in_warm_up() const override { return false; }
  void run(const bench::Schedule& schedule,
           const std::vector<bench::VariantPlan>& plans = {{"a"}, {"b"}, {"c"}}) {
    bench::run_experiment(*this, plans, schedule, [](const bench::Progress&) {}, outcome);
  }

  std::function<results::Trial(double)> trial_number = [](double n) {
    return results::Trial{.run = n};
  };
  std::string warmed;
  std::string timed;
  int trials = 0;
  int failing_trial = -1;
  results::Result outcome;
};

TEST_CASE_FIXTURE(Recorder, "rounds rotate, and each trial goes to its variant") {
  run({4});
  CHECK(warmed == "abc");
  CHECK(timed == "abcbcacababc");
  REQUIRE(outcome.rounds() == 4);
  CHECK(outcome.variants[0].trials[1].run == 6);
  CHECK(outcome.variants[2].trials[2].run == 7);
}

TEST_CASE_FIXTURE(Recorder, "a round that is cut short leaves no trial") {
  failing_trial = 8;
  CHECK_THROWS_AS(run({4}), Error);
  for (const auto& variant : outcome.variants) CHECK(variant.trials.size() == 2);
}

const std::vector every_setup(results::all_setups.begin(), results::all_setups.end());

TEST_CASE_FIXTURE(Recorder, "by default the rounds end once the file calls have settled all") {
  trial_number = [](double n) {
    const double run = n == 3 ? 13 : 10;
    return results::Trial{.run = run, .storage = {{.busy_seconds = run / 50}}};
  };
  run({}, bench::plan_variants({every_setup}));
  CHECK(warmed.empty());
  CHECK(trials == 8);
}

TEST_CASE_FIXTURE(Recorder, "what stays open ends at the limit") {
  trial_number = [](double n) { return results::Trial{.run = 10 + std::fmod(n * 7, 5)}; };
  run({});
  CHECK(warmed == "abc");
  CHECK(outcome.rounds() == bench::most_rounds);
}

TEST_CASE_FIXTURE(Recorder, "a time limit still leaves one round") {
  run({1000, Seconds(0)});
  CHECK(warmed == "a");
  CHECK(outcome.rounds() == 1);
  CHECK(outcome.out_of_time);
}

std::string names(const bench::Axes& axes) {
  std::string text;
  for (const auto& plan : bench::plan_variants(axes)) text += plan.name + ";";
  return text;
}

TEST_CASE("variants are every combination, each with a name of its own") {
  const auto tmpfs = bench::parse_setup("tmpfs");
  CHECK(names({every_setup}) == "disk-durable;tmpfs-durable;disk;tmpfs;");
  CHECK(names({{tmpfs, tmpfs}}) == "tmpfs;tmpfs (2);");
  CHECK(names({{}, {1, 9}, "jit", {"on", "off"}}) ==
        "cache=1 jit=on;cache=1 jit=off;cache=9 jit=on;cache=9 jit=off;");
  CHECK(names({}) == "server;");
  CHECK_THROWS_AS(names({every_setup, std::vector<std::uint64_t>(9, 1)}), Error);
}

}  // namespace
}  // namespace mayfly::testing
