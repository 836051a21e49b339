#include <random>

#include "results/json/json.hpp"
#include "results/render/render.hpp"
#include "results/report/report.hpp"
#include "support/project.hpp"

namespace mayfly::testing {
namespace {

/// Written by the first release. It must never be edited.
fs::path stored(const std::string& name) {
  return source_folder() / "tests/cli/results" / name;
}

constexpr std::string_view least = R"({"format": 1, "later": true, "variants": [
  {"name": "disk", "trials": [{"seconds": {"startup": 0, "teardown": 0, "run": 2}},
                              {"seconds": {"startup": 0, "teardown": 0, "run": 2}}]},
  {"name": "tmpfs", "trials": [{"seconds": {"startup": 0, "teardown": 0, "run": 1}},
                               {"seconds": {"startup": 0, "teardown": 0, "run": 1}}]}]})";

results::Result parse_result(const std::string& json) {
  return std::get<results::Result>(results::parse_record(json));
}

TEST_CASE("a stored result opens whole") {
  for (const char* name : {"tpcb.json", "serial-insert.json"}) {
    const std::string saved = read_file(stored(name));
    const std::string again = results::result_json(parse_result(saved));
    for (const char* part : {"/variants", "/machine", "/workload", "/postgresql", "/started",
                             "/mayfly", "/comparisons/0/verdict"}) {
      CHECK(json_value(again, part) == json_value(saved, part));
    }
  }
}

TEST_CASE_FIXTURE(Project, "several results stand side by side") {
  write("laptop.json", "\xEF\xBB\xBF" + replace_all(least, "\n", "\r\n"));
  const Outcome outcome = mayfly({"report", stored("tpcb.json"), "laptop.json", "--html=out.html"});
  REQUIRE_MESSAGE(outcome.status == 0, outcome.errors);
  CHECK_CONTAINS(outcome.output, "The workloads differ");
  CHECK_CONTAINS(outcome.output, "laptop: RAM shortens this workload by 50% (1.00 s).");
  CHECK_CONTAINS(read_file(path() / "out.html"), ">tpcb</th><th class=\"number\">laptop</th>");
  CHECK(mayfly({"report", "laptop.json", "--markdown=-"}).output.starts_with("## RAM shortens"));
}

TEST_CASE_FIXTURE(Project, "a file that is no result gets a message that says why") {
  for (const auto& [content, message] : std::vector<std::pair<std::string, std::string>>{
           {"", "a.json: not JSON"},
           {std::string(least.substr(0, 60)), "line 2"},
           {"[1]", "the whole must be an object"},
           {R"({"format": 1, "storage": "tmpfs", "seconds": {}})", "no result of an experiment"},
           {R"({"format": 2, "variants": 5})", "from a later mayfly"},
           {replace_all(least, "\"run\": 1", "\"run\": 0"),
            "/variants/1/trials/0/seconds/run must be"},
           {replace_all(least, "\"tmpfs\"", "7"), "/variants/1/name must be text"},
           {replace_all(least, "tmpfs", "disk"), "two variants are named disk"},
           {replace_all(least, "teardown", "tear"), "seconds/teardown must be given"},
           {replace_all(least, "]}]}", R"(]}, {"name": "other"}]})"), "one for every round"}}) {
    write("a.json", content);
    const Outcome outcome = mayfly({"report", "a.json"});
    CHECK(outcome.status == own_failure_status);
    CHECK_CONTAINS(outcome.errors, message);
  }
}

TEST_CASE_FIXTURE(Project, "a report does not overwrite its input") {
  write("a.json", least);
  CHECK(mayfly({"report", "a.json", "--html", "./a.json"}).status == own_failure_status);
  CHECK(read_file(path() / "a.json") == least);
}

TEST_CASE("a result with values changed renders or is refused") {
  const auto lines = split(read_file(stored("tpcb.json")), '\n');
  const std::vector<std::string> values{"null", "0", "-1", "1e-300", "1e14", "\"\"", "[]", "{}"};
  std::mt19937 random(6);
  int rendered = 0;
  for (int i = 0; i < 300; ++i) {
    auto changed = lines;
    std::string& line = changed[random() % changed.size()];
    if (!line.contains("\": ")) continue;
    line = line.substr(0, line.find("\": ") + 3) + values[random() % values.size()] +
           (line.ends_with(',') ? "," : "");
    try {
      const std::string html =
          results::render_html(results::report(parse_result(join(changed, "\n"))));
      CHECK_MESSAGE(!html.substr(html.find("<body>")).contains("nan"), line);
      ++rendered;
    } catch (const Error& error) {
      CHECK(!std::string_view(error.what()).contains("json.exception"));
    }
  }
  CHECK(rendered > 50);
}

}  // namespace
}  // namespace mayfly::testing
