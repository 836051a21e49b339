#include "bench/pgbench_output.hpp"

#include <algorithm>
#include <numeric>
#include <random>
#include <sstream>

#include "support/project.hpp"

namespace mayfly::testing {
namespace {

constexpr std::string_view from_13 = R"(transaction type: <builtin: TPC-B (sort of)>
number of transactions per client: 3
number of transactions actually processed: 6/6
latency average = 3.311 ms
tps = 603.981689 (including connections establishing)
tps = 819.930432 (excluding connections establishing)
statement latencies in milliseconds:
         0.002  \set aid random(1, 100000 * :scale)
         0.045  BEGIN;
         0.168  1 + 1;
)";

constexpr std::string_view from_18 = R"(pgbench (18.6)
transaction type: <builtin: TPC-B (sort of)>
number of transactions actually processed: 6/6
number of failed transactions: 0 (0.000%)
latency average = 1.221 ms
initial connection time = 14.138 ms
tps = 819.930432 (without initial connection time)
statement latencies in milliseconds and failures:
         0.001           0 \set aid random(1, 100000 * :scale)
         0.045           0 BEGIN;
         0.168           0 1 + 1;
)";

TEST_CASE("the old and the new output give the same figures") {
  for (const auto output : {from_13, from_18}) {
    CHECK(bench::parse_pgbench_summary(output).tps == 819.930432);
    CHECK(bench::parse_pgbench_summary(output).transactions == 6);
    const auto statements = bench::parse_pgbench_statements(output);
    REQUIRE(statements.size() == 2);
    CHECK(statements[1].text == "1 + 1;");
    CHECK(statements[1].milliseconds == 0.168);
  }
}

TEST_CASE("output that is not understood is an error") {
  for (const auto& [from, to] :
       std::vector<std::pair<std::string, std::string>>{{"819.9", "819,9"},
                                                        {"819.930432", "inf"},
                                                        {"819.930432", "0.0"},
                                                        {"tps", "tpm"},
                                                        {"without", "with"},
                                                        {"6/6", "6"},
                                                        {"6/6", "0/0"},
                                                        {"6/6", "5/6"}}) {
    CAPTURE(to);
    CHECK_THROWS_AS(bench::parse_pgbench_summary(replace_all(from_18, from, to)), Error);
  }
  CHECK_THROWS_AS(bench::parse_pgbench_statements(replace_all(from_18, "0.045", "0,045")), Error);
  CHECK_THROWS_AS(bench::parse_pgbench_statements(replace_all(from_18, "failures", "retries")),
                  Error);
  CHECK_THROWS_AS(bench::parse_pgbench_statements(""), Error);
}

TEST_CASE("output cut short gives the right figures or an error") {
  for (const auto output : {from_13, from_18}) {
    for (size_t length = 0; length < output.size(); ++length) {
      try {
        const double tps = bench::parse_pgbench_summary(output.substr(0, length)).tps;
        CHECK(tps == 819.930432);
      } catch (const Error& error) {
        CHECK_CONTAINS(error.what(), "cannot read");
      }
    }
  }
}

TEST_CASE("percentiles come from the log, in any order") {
  std::vector<int> times(200);
  std::iota(times.begin(), times.end(), 1);
  std::ranges::shuffle(times, std::mt19937(5));
  std::stringstream log;
  for (const int time : times) log << "0 1 " << time * 1000 << " 0 1798879005 13431\n";
  std::vector<std::uint64_t> microseconds;
  bench::read_pgbench_log(log, microseconds);
  const results::Latency latency = bench::percentiles(microseconds).value();
  CHECK(std::tuple(latency.p50, latency.p95, latency.p99) == std::tuple(100, 190, 198));
  CHECK(bench::percentiles({1500})->p99 == 1.5);

  std::stringstream failed("3 1 failed 0 1798879005 318990\n");
  CHECK_THROWS_AS(bench::read_pgbench_log(failed, microseconds), Error);
  CHECK(!bench::percentiles({}));
}

TEST_CASE("a logged latency of zero is replaced by the time since the client's last transaction") {
  std::stringstream log("0 1 0 0 9 999900\n1 1 70 0 9 999950\n0 2 0 0 10 25\n");
  std::vector<std::uint64_t> microseconds;
  bench::read_pgbench_log(log, microseconds);
  CHECK(microseconds == std::vector<std::uint64_t>{70, 125});
}

}  // namespace
}  // namespace mayfly::testing
