#include "results/render/render.hpp"

#include <algorithm>

#include "base/strings.hpp"

namespace mayfly::results {

std::string one_line(std::string_view text) {
  std::string line(text);
  std::ranges::replace_if(line, [](unsigned char c) { return c < 0x20 || c == 0x7f; }, ' ');
  return line;
}

std::vector<std::string> code_lines(std::string_view text) {
  auto lines = split(text, '\n');
  for (auto& line : lines) line = one_line(line);
  return lines;
}

std::string escape_html(std::string_view text) {
  std::string escaped = replace_all(one_line(text), "&", "&amp;");
  for (const auto& [character, entity] :
       {std::pair("<", "&lt;"), std::pair(">", "&gt;"), std::pair("\"", "&quot;")}) {
    escaped = replace_all(escaped, character, entity);
  }
  return escaped;
}

}  // namespace mayfly::results
