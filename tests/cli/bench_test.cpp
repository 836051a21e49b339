#include "support/project.hpp"

namespace mayfly::testing {
namespace {

struct Bench : Project {
  /// It must succeed. Returns what it printed; the result is in out.json.
  [[nodiscard]] std::string bench(const std::string& options) const {
    const Outcome outcome = shell("mayfly bench --json out.json " + options);
    REQUIRE_MESSAGE(outcome.status == 0, outcome.errors);
    return outcome.output;
  }

  [[nodiscard]] std::string failure(const std::string& options) const {
    const Outcome outcome = shell("mayfly bench " + options);
    CHECK(outcome.status == own_failure_status);
    CHECK(outcome.output.empty());
    return outcome.errors;
  }

  [[nodiscard]] std::string at(const std::string& pointer) const {
    return json("out.json", pointer);
  }
  [[nodiscard]] double number(const std::string& pointer) const { return std::stod(at(pointer)); }
};

TEST_CASE_FIXTURE(Bench, "TPC-B runs on the four variants, each as its name says") {
  environment["LC_ALL"] = environment["LANGUAGE"] = "de_DE.UTF-8";
  environment["PGOPTIONS"] = "-c default_transaction_read_only=on";
  write("mayfly.yaml", "storage: disk\nfixtures: [only-for-the-suite.sql]\n");
  const std::string text =
      bench("--clients 2 --transactions 10 --rounds 2 --html out.html --markdown out.md");
  for (const char* part : {"Start-up", "Teardown", "Total", "tps", "First start", "Peak room",
                           "Break-even", "balances added up"}) {
    CHECK_CONTAINS(text, part);
  }
  CHECK(!text.contains("\033"));
  int index = 0;
  for (const std::string name : {"disk-durable", "tmpfs-durable", "disk", "tmpfs"}) {
    const std::string variant = fmt::format("/variants/{}/", index++);
    CHECK(at(variant + "name") == name);
    CHECK(at(variant + "use").starts_with("mayfly run --storage "));
    CHECK((at(variant + "filesystem") == "tmpfs") == name.starts_with("tmpfs"));
    CHECK(at(variant + "settings/fsync") == (name.ends_with("durable") ? "on" : "off"));
    CHECK(number(variant + "first_start_seconds") > 0);
    CHECK(number(variant + "peak_bytes") > 15e6);
    CHECK(number(variant + "latency_ms/p99") >= number(variant + "latency_ms/p50"));
    CHECK(at(variant + "statements/6/text") == "END;");
    CHECK(at(variant + "trials/1/transactions") == "20");
    CHECK(number(variant + "trials/1/storage/seconds") > 0);
    CHECK(number(variant + "first_start_parts/seed") > 0);
    const std::string seconds = variant + "trials/1/seconds/";
    CHECK(number(seconds + "total") ==
          doctest::Approx(number(seconds + "startup") + number(seconds + "run") +
                          number(seconds + "teardown")));
  }
  CHECK(at("/comparisons/3/variant") + " " + at("/comparisons/3/baseline") == "tmpfs disk");

  CHECK(shell("mayfly report out.json --html again.html --markdown again.md").output == text);
  CHECK(shell("cmp out.html again.html && cmp out.md again.md").status == 0);
}

TEST_CASE_FIXTURE(Bench, "nextval compares cache sizes by run time, and reports the gaps") {
  CHECK_CONTAINS(bench("--workload nextval --clients 100 --jobs 100 --transactions 5 --rounds 1"),
                 "Gaps");
  CHECK(at("/variants/1/name") == "cache=100");
  CHECK(at("/variants/0/trials/0/gaps") == R"({"in_run":0,"per_session":0})");
  CHECK(at("/variants/1/trials/0/gaps") == R"({"in_run":9500,"per_session":99})");
  CHECK(number("/comparisons/0/speedup") ==
        doctest::Approx(number("/variants/1/trials/0/tps") / number("/variants/0/trials/0/tps")));
}

TEST_CASE_FIXTURE(Bench, "serial-insert takes its rows and cache sizes") {
  CHECK_CONTAINS(bench("--workload serial-insert --rows 1500 --rounds 1"), "Rows/s");
  CHECK(at("/variants/1/trials/0/rows") == "1500");
  CHECK(at("/variants/1/trials/0/gaps") == R"({"in_run":500,"per_session":999})");
}

TEST_CASE_FIXTURE(Bench, "a script runs on the fixtures, and its slowest statements are listed") {
  write("seed.sql", "create table naps as select 0.02 as length");
  write("a@2.sql", "\xEF\xBB\xBFselect 1;\r\nselect pg_sleep(length) from naps;\r\n");
  CHECK_CONTAINS(bench("--script a@2.sql --fixture seed.sql --variants tmpfs --clients 1 "
                       "--transactions 3 --rounds 1 --top-statements 5 --protocol prepared"),
                 "Slowest statements");
  CHECK(at("/variants/0/statements/1/text") == "select pg_sleep(length) from naps;");
  CHECK(at("/variants/0/top_statements/0/text") == "select pg_sleep(length) from naps");
  CHECK(at("/variants/0/top_statements/0/calls") == "3");
  CHECK(!at("/variants/0/top_statements").contains("pg_attribute"));
  CHECK(!at("/variants/0/settings").contains("pg_stat_statements"));
}

TEST_CASE_FIXTURE(Bench, "a script that fails is not timed") {
  write("wrong.sql", "select 1 / 0;");
  CHECK_CONTAINS(failure("--script wrong.sql --variants tmpfs"), "division by zero");
  write("typo.sql", "select 1;\n\\sett a 1\n");
  CHECK_CONTAINS(failure("--script typo.sql --variants tmpfs"), "typo.sql:2");
}

TEST_CASE_FIXTURE(Bench, "a setting that the server lacks is an error") {
  CHECK_CONTAINS(failure("--workload serial-insert --sweep sequence_range=1,1000"),
                 "unrecognized configuration parameter \"sequence_range\"");
  CHECK_CONTAINS(failure("--workload nextval --sweep no.such=1,2"), "has no setting no.such");
}

TEST_CASE_FIXTURE(Bench, "options that cannot apply are refused before any work") {
  write("empty.sql", "\n");
  for (const auto& [options, message] : std::vector<std::pair<std::string, std::string>>{
           {"--rounds 0", "--rounds: '0' is not a whole number from 1"},
           {"--max-time soon", "is not a time such as"},
           {"--variants ram", "'ram' is none of disk-durable"},
           {"--variants disk,", "lacks a value"},
           {"--sweep work_mem", "is not NAME=V1,V2"},
           {"--storage disk", "choose with --variants"},
           {"--rows 5", "--rows is for --workload serial-insert"},
           {"--workload serial-insert --clients 2", "--clients is for pgbench"},
           {"--sequence-cache 5", "is for --workload nextval"},
           {"--fixture a.sql", "--fixture is for --script"},
           {"--script empty.sql", "empty.sql is empty"},
           {"--script absent.sql", "absent.sql"},
           {"--url ''", "the value is empty"},
           {"--url host=/absent --durable", "leave it out with --url"},
           {"--html absent/a.html", "cannot write absent/a.html"},
           {"--html a --json ./a", "is named twice"}}) {
    const std::string errors = failure(options);
    CHECK_CONTAINS(errors, message);
    CHECK(!errors.contains("preparing"));
  }
}

TEST_CASE_FIXTURE(Bench, "a terminal gets a bar and colour") {
  environment["TERM"] = "xterm";
  environment.erase("NO_COLOR");
  const std::string screen =
      run({"python3", "-c", "import pty, sys; pty.spawn(sys.argv[1:])", "mayfly", "bench",
           "--workload=serial-insert", "--rows=10", "--rounds=1"})
          .output;
  CHECK_CONTAINS(screen, "[##################......] round 1 of 1: cache=1000");
  CHECK_CONTAINS(screen, "\033[1mTime");
}

}  // namespace
}  // namespace mayfly::testing
