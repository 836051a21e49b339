#include "results/render/render.hpp"

#include <algorithm>
#include <random>

#include "results/json/json.hpp"
#include "results/report/report.hpp"
#include "support/project.hpp"
#include "support/results.hpp"

namespace mayfly::testing {
namespace {

/// `text` stands wherever a user's words can.
results::Result result_with(const std::string& text) {
  results::Result result = result_of({{"a" + text, {2, 2.1}}, {"b" + text, {1, 1.1}}});
  result.server = result.origin.postgresql = result.workload.description = result.failure =
      "c" + text;
  for (auto& variant : result.variants) {
    variant.settings["d" + text] = "e" + text;
    variant.details = {
        results::Latency{1, 2, 3}, {{"f" + text, 1}, {"g", 2}}, {{"h" + text, 1, 1}}};
  }
  return result;
}

std::string awkward_text(std::mt19937& random) {
  const std::vector<std::string> pieces{"<b>", "</td>", "&", "\"",   "'",       "|",
                                        "`",   "```",   "*", "_",    "\n",      " ",
                                        "\r",  "é",     "[", "](x)", "\033[2J", "{}"};
  std::string text;
  for (auto count = random() % 12; count > 0; --count) text += pieces[random() % pieces.size()];
  return text;
}

long occurrences(const std::string& text, const std::string& part) {
  return std::ssize(text) - std::ssize(replace_all(text, part, part.substr(1)));
}

TEST_CASE("users' text changes no report's structure") {
  const results::Document plain = results::report(result_with(""));
  const auto borders = [](const std::string& markdown) {
    long count = 0;
    for (const auto& line : split(markdown, '\n')) {
      if (line.starts_with("| ") && line.ends_with(" |")) {
        count += occurrences(line, "|") - occurrences(line, "\\|");
      }
    }
    return count;
  };
  std::mt19937 random(3);
  for (int i = 0; i < 200; ++i) {
    const std::string text = awkward_text(random);
    CAPTURE(text);
    const results::Document document = results::report(result_with(text));
    for (const char* mark : {"<", ">", "\""}) {
      CHECK(occurrences(results::render_html(document), mark) ==
            occurrences(results::render_html(plain), mark));
    }
    CHECK(borders(results::render_markdown(document)) == borders(results::render_markdown(plain)));
    CHECK(results::render_text(document, false).find_first_of("\033\r") == std::string::npos);
    CHECK(results::result_json(std::get<results::Result>(results::parse_record(results::result_json(
              result_with(text))))) == results::result_json(result_with(text)));
  }
}

TEST_CASE("Markdown shows marks as they are") {
  const std::string markdown = results::render_markdown(results::report(result_with("*<i>|`")));
  CHECK_CONTAINS(markdown, R"(| a\*\<i\>\|\` |)");
  CHECK_CONTAINS(markdown, R"(| `` f*<i>\|` `` |)");
  CHECK_CONTAINS(results::render_markdown(results::report(result_with("\n```"))),
                 "````\nuse b\n```\n````\n");
}

TEST_CASE("the terminal's columns line up, whatever the characters") {
  const results::Table table{{{"Name", results::Table::Kind::text}, {"n"}},
                             {{{"größe"}, {"1"}}, {{"x"}, {"100"}}}};
  const results::Document document{.verdict = {"Title", {table}}};
  CHECK(results::render_text(document, false) ==
        "\nTitle\n  Name     n\n  größe    1\n  x      100\n");
  CHECK_CONTAINS(results::render_text(document, true), "\033[1mTitle\033[0m");
  CHECK(shorten("ééééé", 4) == "é...");
}

TEST_CASE("the page is whole in itself and shows every trial") {
  const std::string html =
      results::render_html(results::report(result_of({{"disk", {3, 4, 5}}, {"tmpfs", {1, 2, 3}}})));
  CHECK(occurrences(html, "<title>round ") == 6);
  CHECK_CONTAINS(html, "prefers-color-scheme: dark");
  for (const char* outside : {"http", "src=", "href=", "url(", "<script"})
    CHECK(!html.contains(outside));
}

TEST_CASE("charts stay drawable for any times") {
  std::mt19937 random(4);
  for (int i = 0; i < 300; ++i) {
    std::uniform_real_distribution<double> exponent(-4, i % 2 == 0 ? 4 : -3.99);
    std::vector<RunTimes> times{{"disk-durable", {}}, {"disk", {}}, {"tmpfs", {}}};
    for (auto& [name, runs] : times) {
      for (int round = 0; round <= i % 5; ++round) runs.push_back(std::pow(10, exponent(random)));
    }
    results::Result result = result_of(times);
    result.variants[2].first_start = std::pow(10, exponent(random));
    std::string html = results::render_html(results::report(result));
    html.erase(0, html.find("<body>"));
    CHECK_MESSAGE(!(html.contains("nan") || html.contains("inf")), html);
    CHECK(html.size() < 20'000);
  }
}

}  // namespace
}  // namespace mayfly::testing
