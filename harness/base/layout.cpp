#include "base/layout.hpp"

#include <algorithm>

#include "base/strings.hpp"

namespace mayfly::inline base {

size_t text_width(std::string_view text) {
  size_t width = 0;
  bool in_colour = false;
  for (const char c : text) {
    in_colour = in_colour || c == '\033';
    const bool continues_character = (c & 0xc0) == 0x80;
    if (!in_colour && !continues_character) ++width;
    in_colour = in_colour && c != 'm';
  }
  return width;
}

std::string shorten(std::string text, size_t width) {
  if (text_width(text) <= width) return text;
  size_t end = 0;
  for (size_t seen = 0; (seen += text_width({&text[end], 1})) <= width - 3;) ++end;
  return text.replace(end, std::string::npos, "...");
}

std::vector<std::string> wrap_words(std::string_view text, size_t width) {
  std::vector<std::string> lines;
  for (const auto& word : split(text, ' ')) {
    if (lines.empty() || text_width(lines.back()) + 1 + text_width(word) > width) {
      lines.push_back(word);
    } else {
      lines.back() += " " + word;
    }
  }
  return lines;
}

std::string align_columns(const TextRows& rows, const std::string& indent,
                          const std::vector<bool>& to_the_right) {
  const auto is_right = [&](size_t i) { return i < to_the_right.size() && to_the_right[i]; };
  std::vector<size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i) {
      // The last cell of a short row may run on under the later columns.
      if (i + 1 < row.size() || is_right(i)) widths[i] = std::max(widths[i], text_width(row[i]));
    }
  }
  std::string text;
  for (const auto& row : rows) {
    text += indent;
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - std::min(widths[i], text_width(row[i])), ' ');
      text += (is_right(i) ? padding + row[i] : row[i] + padding) + "  ";
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

}  // namespace mayfly::inline base
