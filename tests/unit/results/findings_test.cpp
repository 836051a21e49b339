#include "results/render/figures.hpp"
#include "results/render/render.hpp"
#include "results/report/report.hpp"
#include "support/project.hpp"
#include "support/results.hpp"

namespace mayfly::testing {
namespace {

/// Markdown does not wrap its sentences.
std::string words(const results::Result& result) {
  return results::render_markdown(results::report(result));
}

std::vector<double> steady(double seconds) {
  return std::vector<double>(5, seconds);
}

TEST_CASE("the gain is split between durability and RAM") {
  const std::string text = words(result_of({{"disk-durable", steady(10)},
                                            {"tmpfs-durable", steady(7)},
                                            {"disk", steady(6)},
                                            {"tmpfs", steady(5)}}));
  CHECK_CONTAINS(text,
                 "durability off shortens this suite by 40% (4.00 s). "
                 "RAM shortens it by another 17% (1.00 s).");
  CHECK_CONTAINS(text, "RAM, with durability on, saves 30%");
  CHECK_CONTAINS(text,
                 "Of the 5.00 s that tmpfs saves over disk-durable, 80% comes from turning "
                 "durability off and 20% from RAM.");
  CHECK_CONTAINS(text, "use tmpfs\n");
}

TEST_CASE("disk is advised where RAM gains nothing") {
  const std::string same = words(result_of({{"disk", steady(5)}, {"tmpfs", steady(4.95)}}));
  CHECK_CONTAINS(same, "RAM makes no real difference to this suite.");
  CHECK_CONTAINS(same, "use disk\n");
  const std::string slower = words(result_of({{"tmpfs", steady(6)}, {"disk", steady(5)}}));
  CHECK_CONTAINS(slower, "RAM lengthens this suite by 20% (1.00 s).");
  CHECK_CONTAINS(slower, "use disk\n");
}

TEST_CASE("a gain within the noise is not claimed, and the rounds to settle it are given") {
  const std::string text =
      words(result_of({{"disk", steady(5)}, {"tmpfs", {4, 5.2, 4.4, 5.1, 4.6}}}));
  CHECK_CONTAINS(text, "Whether RAM shortens this suite is not settled.");
  CHECK_CONTAINS(text, "rounds would settle it (--rounds ");
  CHECK(!text.contains("saves"));
  CHECK(!text.contains("use tmpfs"));
  CHECK_CONTAINS(words(result_of({{"disk", {5}}, {"tmpfs", {1}}})), "One round cannot measure");
}

TEST_CASE("the best proven value of a sweep is advised, else the first") {
  const std::string text = words(result_of(
      {{"a=1", steady(6)}, {"a=2", steady(3)}, {"a=3", {0.1, 9, 0.1, 9, 1}}, {"a=4", steady(4)}}));
  CHECK_CONTAINS(text, "a=2 is 2.00x as fast as a=1.");
  CHECK_CONTAINS(text, "use a=2\n");
  CHECK_CONTAINS(words(result_of({{"a=1", steady(3)}, {"a=2", steady(4)}})), "use a=1\n");
}

TEST_CASE("a variant against itself gets no advice") {
  results::Result result = result_of({{"tmpfs", steady(2)}, {"tmpfs (2)", steady(1)}});
  result.variants[1].repeats = "tmpfs";
  const std::string text = words(result);
  CHECK_CONTAINS(text, "any difference is noise");
  CHECK(!text.contains("use tmpfs"));
}

TEST_CASE("the break-even is given with initdb, with seeding and from the snapshot") {
  results::Result result = result_of({{"disk-durable", steady(4)}, {"tmpfs", steady(3)}});
  result.variants[1].first_start = 0.59;
  for (auto& trial : result.variants[1].trials) {
    trial = {.startup = 0.04, .run = 3, .teardown = 0.01, .cache = "hit"};
  }
  CHECK_CONTAINS(words(result),
                 "once the suite takes 2.40 s there. The snapshot brings that down to 200 ms.");
  result.variants[1].first_start_parts = {{"initdb", 0.29}, {"seed", 0.3}};
  CHECK_CONTAINS(words(result), "takes 1.20 s there. Seeding as well makes that 2.40 s.");
  for (auto& trial : result.variants[1].trials) trial.run = 5;
  CHECK_CONTAINS(words(result), "| never | never |");
}

TEST_CASE("a gain in mayfly's own start is not called the suite's") {
  results::Result result = result_of({{"disk", steady(0.3)}, {"tmpfs", steady(0.3)}});
  for (auto& trial : result.variants[0].trials) trial.startup = 0.08;
  for (auto& trial : result.variants[1].trials) trial.startup = 0.03;
  CHECK_CONTAINS(
      words(result),
      "RAM makes no real difference to this suite. It takes 50 ms off mayfly's own start");
}

TEST_CASE("an experiment that ended early says so") {
  results::Result result = result_of({{"disk", {1, 1}}, {"tmpfs", {1, 1}}});
  result.failure = "it broke";
  CHECK_CONTAINS(words(result), "ended early, after 2 full rounds: it broke.");
  CHECK_CONTAINS(words(result_of({{"disk", {}}, {"tmpfs", {}}})), "there is no verdict");
}

TEST_CASE("figures keep about three digits") {
  CHECK(results::format_seconds(0.00042) == "0.42 ms");
  CHECK(results::format_seconds(0.0384) == "38 ms");
  CHECK(results::format_seconds(0.9996) == "1.00 s");
  CHECK(results::format_seconds(750) == "12.5 min");
  CHECK(results::format_count(999.6) == "1,000");
  CHECK(results::format_count(1234567) == "1,234,567");
  CHECK(results::format_share(-0.004) == "0.4%");
  CHECK(results::format_factor(28.94) == "28.9x");
}

}  // namespace
}  // namespace mayfly::testing
