#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "base/strings.hpp"
#include "results/render/render.hpp"

namespace mayfly::results {
namespace {

constexpr size_t prose_width = 80;
constexpr size_t table_width = 96;
constexpr size_t least_code_width = 24;

// Select Graphic Rendition codes.
constexpr std::string_view bold = "1";
constexpr std::string_view faint = "2";
constexpr std::string_view cyan = "36";

std::string_view colour_of(const std::optional<Verdict>& verdict) {
  if (!verdict || verdict == Verdict::same) return "";
  return verdict == Verdict::faster ? "32" : verdict == Verdict::slower ? "31" : "33";
}

/// Code gives way where the table would be too wide.
std::vector<size_t> column_widths(const Table& table) {
  std::vector<size_t> widths;
  for (const auto& column : table.columns) {
    size_t width = text_width(column.title);
    for (const auto& row : table.rows)
      width = std::max(width, text_width(one_line(row[widths.size()].text)));
    widths.push_back(width);
  }
  const size_t whole = std::accumulate(widths.begin(), widths.end(), 2 * widths.size());
  for (size_t i = 0; i < widths.size() && whole > table_width; ++i) {
    if (table.columns[i].kind != Table::Kind::code || widths[i] <= least_code_width) continue;
    widths[i] -= std::min(whole - table_width, widths[i] - least_code_width);
  }
  return widths;
}

class Terminal {
 public:
  explicit Terminal(bool colour) : colour_(colour) {}

  [[nodiscard]] std::string prose(const std::string& text, std::string_view style = "",
                                  const std::string& lead = "  ") const {
    auto lines = wrap_words(one_line(text), prose_width - lead.size());
    for (auto& line : lines) line = paint(line, style);
    return text.empty() ? "" : lead + join(lines, "\n" + std::string(lead.size(), ' ')) + "\n";
  }

  [[nodiscard]] std::string section(const Section& section) const {
    std::vector<std::string> parts;
    for (const auto& block : section.blocks) {
      const std::string text = std::visit(*this, block);
      // Code stays with the paragraph that leads up to it.
      if (std::holds_alternative<Code>(block) && !parts.empty()) {
        parts.back() += text;
      } else if (!text.empty()) {
        parts.push_back(text);
      }
    }
    return "\n" + prose(section.title, bold, "") + join(parts, "\n");
  }

  std::string operator()(const Paragraph& paragraph) const {
    return prose(paragraph.text, paragraph.is_note ? faint : "");
  }

  std::string operator()(const List& list) const {
    std::string text;
    for (const auto& item : list.items) text += prose(item, "", "  - ");
    return text;
  }

  /// Later lines are not indented, which would change a quoted argument.
  std::string operator()(const Code& code) const {
    return "    " + paint(join(code_lines(code.text), "\n"), cyan) + "\n";
  }

  std::string operator()(const Table& table) const {
    const auto widths = column_widths(table);
    TextRows rows(1);
    std::vector<bool> to_the_right;
    for (const auto& [title, kind] : table.columns) {
      rows.front().push_back(paint(one_line(title), faint));
      to_the_right.push_back(kind == Table::Kind::number);
    }
    for (const auto& cells : table.rows) {
      auto& row = rows.emplace_back();
      for (const auto& [text, verdict] : cells) {
        row.push_back(paint(shorten(one_line(text), widths[row.size()]), colour_of(verdict)));
      }
    }
    return align_columns(rows, "  ", to_the_right);
  }

  std::string operator()(const auto& /*chart*/) const { return ""; }

 private:
  [[nodiscard]] std::string paint(const std::string& text, std::string_view style) const {
    return colour_ && !style.empty() ? fmt::format("\033[{}m{}\033[0m", style, text) : text;
  }

  bool colour_;
};

}  // namespace

std::string render_text(const Document& document, bool colour) {
  const Terminal terminal(colour);
  std::string text =
      terminal.prose(document.subject, bold, "") + terminal.prose(document.context, faint, "");
  for (const auto& section : document.sections) {
    if (section.rank != Section::Rank::record) text += terminal.section(section);
  }
  return text + terminal.section(document.verdict);
}

}  // namespace mayfly::results
