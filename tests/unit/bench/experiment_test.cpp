#include "bench/experiment.hpp"

#include "support/project.hpp"

namespace mayfly::testing {
namespace {

/// Notes what it is asked, and gives each trial its number as its time.
struct Recorder : bench::Host {
  void add_variant(const bench::VariantPlan& plan, results::Result& result) override {
    result.variants.push_back({.name = plan.name});
  }
  void warm_up(const bench::VariantPlan& plan, results::Variant& /*variant*/) override {
    warmed += plan.name;
  }
  results::Trial run_trial(const bench::VariantPlan& plan, results::Variant& /*variant*/) override {
    if (timed.size() == failing_trial) throw Error("it broke");
    timed += plan.name;
    return {.run = static_cast<double>(timed.size())};
  }
  void run(size_t rounds) {
    bench::run_experiment(
        *this, {{"a"}, {"b"}, {"c"}}, rounds, [](const bench::Progress&) {}, outcome);
  }

  std::string warmed;
  std::string timed;
  size_t failing_trial = SIZE_MAX;
  results::Result outcome;
};

TEST_CASE_FIXTURE(Recorder, "rounds rotate, and each trial goes to its variant") {
  run(4);
  CHECK(warmed == "abc");
  CHECK(timed == "abcbcacababc");
  REQUIRE(outcome.rounds() == 4);
  CHECK(outcome.variants[0].trials[1].run == 6);
  CHECK(outcome.variants[2].trials[2].run == 7);
}

TEST_CASE_FIXTURE(Recorder, "a round that is cut short leaves no trial") {
  failing_trial = 8;
  CHECK_THROWS_AS(run(4), Error);
  for (const auto& variant : outcome.variants) CHECK(variant.trials.size() == 2);
}

std::string names(const bench::Axes& axes) {
  std::string text;
  for (const auto& plan : bench::plan_variants(axes)) text += plan.name + ";";
  return text;
}

TEST_CASE("variants are every combination, each with a name of its own") {
  const auto tmpfs = bench::StorageVariant::parse("tmpfs");
  CHECK(names({bench::StorageVariant::all()}) == "disk-durable;tmpfs-durable;disk;tmpfs;");
  CHECK(names({{tmpfs, tmpfs}}) == "tmpfs;tmpfs (2);");
  CHECK(names({{}, {1, 9}, "jit", {"on", "off"}}) ==
        "cache=1 jit=on;cache=1 jit=off;cache=9 jit=on;cache=9 jit=off;");
  CHECK(names({}) == "server;");
  CHECK_THROWS_AS(names({bench::StorageVariant::all(), std::vector<std::uint64_t>(9, 1)}), Error);
}

}  // namespace
}  // namespace mayfly::testing
