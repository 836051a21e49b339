#include <fmt/core.h>

#include "results/render/charts.hpp"
#include "results/render/render.hpp"

namespace mayfly::results {
namespace {

constexpr std::string_view style_sheet = R"(
:root { color-scheme: light dark; --page: #f6f7f9; --card: #fff; --ink: #1b2230; --faint: #5d6778;
  --rule: #e1e5eb; --band: #eef0f4; --blue: #3b6fd4; --bar: #8fb1f0; --orange: #c2610c;
  --purple: #8a4fd0; --green: #147d4a; --red: #c5352d; --amber: #8f6a00; }
@media (prefers-color-scheme: dark) {
  :root { --page: #0f131a; --card: #181e28; --ink: #e6eaf0; --faint: #98a3b5; --rule: #2b3442;
    --band: #222a37; --blue: #7aa5f5; --bar: #3d66b5; --orange: #f0a04b; --purple: #bd93f5;
    --green: #4cc98a; --red: #f47b73; --amber: #e0bb4f; } }
body { margin: 0; background: var(--page); color: var(--ink);
  font: 15px/1.5 Inter, system-ui, sans-serif; }
main { max-width: 848px; margin: 0 auto; padding: 32px 16px; }
h1 { margin: 0 0 6px; font-size: 28px; line-height: 1.2; letter-spacing: -.02em; }
h2, summary { margin: 0; font-size: 17px; font-weight: 600; }
summary { cursor: pointer; }
header p { margin: 0; color: var(--faint); }
h1, p, li { overflow-wrap: anywhere; }
section, details { margin-top: 16px; padding: 16px 24px; background: var(--card);
  border: 1px solid var(--rule); border-radius: 10px; }
p, ul, pre, .wide { margin: 12px 0 0; }
section > :first-child { margin-top: 0; }
ul { padding-left: 20px; }
li + li { margin-top: 4px; }
pre, td.code { font: 13px/1.5 ui-monospace, monospace; white-space: pre-wrap; overflow-wrap: anywhere; }
pre { padding: 10px 14px; background: var(--band); border-radius: 6px; user-select: all; }
.note { color: var(--faint); font-size: 13px; }
.wide { overflow-x: auto; }
table { width: 100%; border-collapse: collapse; font-size: 14px; }
th, td { padding: 6px 0 6px 18px; text-align: left; vertical-align: baseline; }
th:first-child, td:first-child { padding-left: 0; }
th { color: var(--faint); font-size: 13px; font-weight: 500; white-space: nowrap; }
td { border-top: 1px solid var(--rule); }
td.code { min-width: 16em; }
td.text:first-child, .number { white-space: nowrap; }
.number { text-align: right; font-variant-numeric: tabular-nums; }
svg { display: block; min-width: 620px; font-size: 14px; }
text { fill: currentColor; dominant-baseline: central; }
.faint { color: var(--faint); font-size: 12px; }
.strong { font-weight: 600; }
.middle { text-anchor: middle; }
.end { text-anchor: end; }
.grid { stroke: var(--rule); }
.axis { stroke: var(--faint); }
.band { fill: var(--band); }
.start-up { fill: var(--orange); }
.run { fill: var(--bar); }
.tests { fill: var(--faint); }
.teardown { fill: var(--purple); }
.trial { fill: var(--ink); stroke: var(--card); }
.range { stroke: currentColor; stroke-width: 3; stroke-linecap: round; }
.limit { stroke-dasharray: 1 6; }
.point { fill: currentColor; stroke: var(--card); stroke-width: 2; }
.faster { color: var(--green); }
.slower { color: var(--red); }
.inconclusive { color: var(--amber); }
.same, .cached { color: var(--blue); }
.first { color: var(--orange); }
)";

std::string_view class_of(Table::Kind kind) {
  return kind == Table::Kind::number ? "number" : kind == Table::Kind::code ? "code" : "text";
}

struct Html {
  std::string operator()(const Paragraph& paragraph) const {
    return fmt::format("<p{}>{}</p>\n", paragraph.is_note ? " class=\"note\"" : "",
                       escape_html(paragraph.text));
  }

  std::string operator()(const List& list) const {
    std::string html = "<ul>\n";
    for (const auto& item : list.items) html += "<li>" + escape_html(item) + "</li>\n";
    return html + "</ul>\n";
  }

  std::string operator()(const Code& code) const {
    std::string html = "<pre>";
    for (const auto& line : code_lines(code.text)) html += "\n" + escape_html(line);
    return html + "</pre>\n";
  }

  std::string operator()(const Table& table) const {
    std::string html = "<div class=\"wide\"><table>\n<tr>";
    for (const auto& [title, kind] : table.columns) {
      html += fmt::format("<th class=\"{}\">{}</th>", class_of(kind), escape_html(title));
    }
    for (const auto& row : table.rows) {
      html += "</tr>\n<tr>";
      for (size_t i = 0; i < row.size(); ++i) {
        const auto& [text, verdict] = row[i];
        html += fmt::format("<td class=\"{}{}\">{}</td>", class_of(table.columns[i].kind),
                            verdict ? " " + verdict_name(*verdict) : "", escape_html(text));
      }
    }
    return html + "</tr>\n</table></div>\n";
  }

  std::string operator()(const auto& chart) const { return draw(chart); }
};

std::string body(const Section& section) {
  std::string html;
  for (const auto& block : section.blocks) html += std::visit(Html(), block);
  return html;
}

}  // namespace

std::string render_html(const Document& document) {
  std::string html = fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>mayfly: {0}</title>
<style>{1}</style>
</head>
<body>
<main>
<header><h1>{0}</h1><p>{2}</p><p>{3}</p></header>
)",
                                 escape_html(document.verdict.title), style_sheet,
                                 escape_html(document.subject), escape_html(document.context));
  if (!document.verdict.blocks.empty())
    html += "<section>\n" + body(document.verdict) + "</section>\n";
  for (const auto& section : document.sections) {
    const std::string title = escape_html(section.title);
    html +=
        section.rank == Section::Rank::record
            ? fmt::format("<details><summary>{}</summary>\n{}</details>\n", title, body(section))
            : fmt::format("<section><h2>{}</h2>\n{}</section>\n", title, body(section));
  }
  return html + "</main>\n</body>\n</html>\n";
}

}  // namespace mayfly::results
