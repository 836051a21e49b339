#include <fmt/core.h>

#include "base/strings.hpp"
#include "results/render/render.hpp"

namespace mayfly::results {
namespace {

std::string escape(std::string_view text) {
  std::string escaped;
  for (const char c : one_line(trim(text))) {
    if (std::string_view("\\`*_[]<>|&~#$").contains(c)) escaped += '\\';
    escaped += c;
  }
  return escaped;
}

/// More backticks than `text` has in a row.
std::string fence_for(const std::string& text, size_t least) {
  size_t run = 0;
  for (const char c : text) least = std::max(least, (run = c == '`' ? run + 1 : 0) + 1);
  return std::string(least, '`');  // NOLINT(modernize-return-braced-init-list)
}

std::string code_span(const std::string& text) {
  const std::string fence = fence_for(text, 1);
  return fmt::format("{0}{1}{2}{1}{0}", fence, fence.size() > 1 ? " " : "", one_line(text));
}

std::string cell_text(const Table::Cell& cell, Table::Kind kind) {
  if (kind == Table::Kind::code) return replace_all(code_span(cell.text), "|", "\\|");
  const bool differs = cell.verdict == Verdict::faster || cell.verdict == Verdict::slower;
  return fmt::format("{0}{1}{0}", differs ? "**" : "", escape(cell.text));
}

struct Markdown {
  std::string operator()(const Paragraph& paragraph) const {
    return fmt::format("{0}{1}{0}\n\n", paragraph.is_note ? "*" : "", escape(paragraph.text));
  }

  std::string operator()(const List& list) const {
    std::string text;
    for (const auto& item : list.items) text += "- " + escape(item) + "\n";
    return text + "\n";
  }

  std::string operator()(const Code& code) const {
    return fmt::format("{0}\n{1}\n{0}\n\n", fence_for(code.text, 3),
                       join(code_lines(code.text), "\n"));
  }

  std::string operator()(const Table& table) const {
    std::string text = "|";
    std::string rule = "|";
    for (const auto& column : table.columns) {
      text += " " + escape(column.title) + " |";
      rule += column.kind == Table::Kind::number ? "--:|" : "---|";
    }
    text += "\n" + rule;
    for (const auto& row : table.rows) {
      text += "\n|";
      for (size_t i = 0; i < row.size(); ++i) {
        text += " " + cell_text(row[i], table.columns[i].kind) + " |";
      }
    }
    return text + "\n\n";
  }

  std::string operator()(const auto& /*chart*/) const { return ""; }
};

std::string markdown_body(const Section& section) {
  std::string text;
  for (const auto& block : section.blocks) text += std::visit(Markdown(), block);
  return text;
}

}  // namespace

std::string render_markdown(const Document& document) {
  std::string text = "## " + escape(document.verdict.title) + "\n\n";
  if (!document.subject.empty()) text += code_span(document.subject) + "\n\n";
  if (!document.context.empty()) text += escape(document.context) + ".\n\n";
  text += markdown_body(document.verdict);
  for (const auto& section : document.sections) {
    text += section.rank == Section::Rank::main
                ? fmt::format("### {}\n\n{}", escape(section.title), markdown_body(section))
                : fmt::format("<details><summary>{}</summary>\n\n{}</details>\n\n",
                              escape_html(section.title), markdown_body(section));
  }
  text.pop_back();
  return text;
}

}  // namespace mayfly::results
