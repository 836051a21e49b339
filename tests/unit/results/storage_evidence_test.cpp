#include "results/analysis.hpp"
#include "results/render/render.hpp"
#include "results/report/report.hpp"
#include "support/project.hpp"
#include "support/results.hpp"

namespace mayfly::testing {
namespace {

using results::Verdict;
using Times = std::vector<double>;

struct Judged {
  Judged(const Times& disk, const Times& tmpfs, const Times& shares)
      : result(with_file_calls(result_of({{"disk", disk}, {"tmpfs", tmpfs}}), shares)),
        ram(results::Analysis(result).comparisons().front()),
        text(results::render_markdown(results::report(result))) {}

  results::Result result;
  results::Comparison ram;
  std::string text;
};

TEST_CASE("a small share in file calls settles what noisy rounds cannot") {
  const Judged low({10, 14}, {13, 9}, {0.02, 0.01});
  CHECK(low.ram.verdict == Verdict::same);
  CHECK(low.ram.is_by_storage);
  CHECK_CONTAINS(low.text, "file calls take 240 ms on disk and 110 ms on tmpfs");
  CHECK(Judged({10, 14}, {13, 9}, {0.10, 0.08}).ram.verdict == Verdict::same);
  CHECK(Judged({10}, {10.1}, {0.02, 0.01}).ram.verdict == Verdict::same);
}

TEST_CASE("a gain in file calls is given as a limit, and needs two rounds") {
  const Judged gain({10, 14}, {9, 8}, {0.4, 0.2});
  CHECK(gain.ram.verdict == Verdict::faster);
  CHECK_CONTAINS(gain.text, "RAM shortens this suite by up to 25% (3.00 s).");
  CHECK(Judged({10}, {7}, {0.4, 0.2}).ram.verdict == Verdict::inconclusive);
}

TEST_CASE("the timed rounds win where the ceiling does not explain them") {
  const Judged beyond({10, 10.1, 9.9}, {5, 5.1, 5}, {0.02, 0.01});
  CHECK(beyond.ram.verdict == Verdict::faster);
  CHECK(beyond.ram.is_beyond_ceiling);
  CHECK_CONTAINS(beyond.text, "more than the ceiling explains");
  // Too few rounds to prove it, but enough to go on.
  CHECK(Judged({10, 11}, {5, 4.5}, {0.02, 0.01}).ram.verdict == Verdict::inconclusive);
  CHECK(Judged({10}, {8}, {0.02, 0.01}).ram.verdict == Verdict::inconclusive);
}

TEST_CASE("file calls that the suite does not wait for are no gain") {
  CHECK(Judged({10, 10, 10.01}, {10, 10.01, 10}, {0.3, 0.1}).ram.verdict == Verdict::same);
  CHECK(Judged({10, 10.1}, {10.1, 10}, {0.4, 0.1}).ram.verdict == Verdict::inconclusive);
}

TEST_CASE("file calls that fill both runs settle nothing") {
  CHECK(Judged({10, 14}, {13, 9}, {1, 1}).ram.verdict == Verdict::inconclusive);
}

}  // namespace
}  // namespace mayfly::testing
