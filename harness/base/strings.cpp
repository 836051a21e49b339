#include "base/strings.hpp"

#include <fmt/chrono.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <limits>
#include <map>
#include <numeric>

namespace mayfly::inline base {
namespace {

bool is_alphanumeric(char c) {
  return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t replaced = diagonal + (c == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

/// "1.5 GB" as its number and "gb".
std::pair<std::optional<double>, std::string> split_quantity(std::string_view text) {
  text = trim(text);
  const size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
  return {parse_number<double>(text.substr(0, digits)), to_lower(trim(text.substr(digits)))};
}

}  // namespace

std::string_view trim(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  const size_t first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (;;) {
    const size_t end = text.find(separator);
    parts.emplace_back(text.substr(0, end));
    if (end == std::string_view::npos) return parts;
    text.remove_prefix(end + 1);
  }
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  std::string joined;
  for (const auto& part : parts) {
    if (&part != parts.data()) joined += separator;
    joined += part;
  }
  return joined;
}

std::string to_lower(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string replaced;
  for (size_t at = text.find(from); at != std::string_view::npos; at = text.find(from)) {
    replaced.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return replaced.append(text);
}

std::string last_lines(std::string_view text, size_t count) {
  while (text.ends_with('\n')) text.remove_suffix(1);
  size_t start = text.size();
  while (start > 0 && (text[start - 1] != '\n' || --count > 0)) --start;
  return std::string(text.substr(start));
}

std::string shell_quote(std::string_view word) {
  const auto is_plain = [](char c) {
    return is_alphanumeric(c) || std::string_view("_-./:,@%+=").contains(c);
  };
  if (!word.empty() && std::all_of(word.begin(), word.end(), is_plain)) return std::string(word);
  return "'" + replace_all(word, "'", R"('\'')") + "'";
}

std::string shell_join(const std::vector<std::string>& words) {
  std::vector<std::string> quoted(words.size());
  std::transform(words.begin(), words.end(), quoted.begin(), shell_quote);
  return join(quoted, " ");
}

std::string percent_encode(std::string_view text) {
  std::string encoded;
  for (const char c : text) {
    if (is_alphanumeric(c) || std::string_view("-._~").contains(c)) {
      encoded += c;
    } else {
      encoded += fmt::format("%{:02X}", static_cast<unsigned char>(c));
    }
  }
  return encoded;
}

std::string format_bytes(std::uint64_t bytes) {
  constexpr std::array units{"B", "kB", "MB", "GB", "TB"};
  auto value = static_cast<double>(bytes);
  size_t unit = 0;
  for (; value >= 1024 && unit + 1 < units.size(); ++unit) value /= 1024;
  return fmt::format("{:.{}f} {}", value, unit > 0 && value < 10 ? 1 : 0, units.at(unit));
}

std::string format_time(std::time_t time) {
  return fmt::format("{:%FT%TZ}", fmt::gmtime(time));
}

std::optional<std::uint64_t> parse_bytes(std::string_view text) {
  const auto [number, unit] = split_quantity(text);
  if (!number) return std::nullopt;
  double bytes = *number;
  for (const std::string prefix : {"", "k", "m", "g", "t"}) {
    if (unit == prefix || unit == prefix + "b" || unit == prefix + "ib") {
      if (bytes >= static_cast<double>(std::numeric_limits<std::int64_t>::max())) break;
      return static_cast<std::uint64_t>(bytes);
    }
    bytes *= 1024;
  }
  return std::nullopt;
}

std::optional<Seconds> parse_duration(std::string_view text) {
  const std::map<std::string, double> units{{"", 1},      {"ms", 0.001},  {"s", 1},
                                            {"m", 60},    {"min", 60},    {"h", 3600},
                                            {"d", 86400}, {"day", 86400}, {"days", 86400}};
  const auto [number, unit] = split_quantity(text);
  if (!number || !units.contains(unit)) return std::nullopt;
  return Seconds(*number * units.at(unit));
}

std::string nearest_word(std::string_view word, const std::vector<std::string>& candidates) {
  const auto nearer = [&](const std::string& a, const std::string& b) {
    return edit_distance(word, a) < edit_distance(word, b);
  };
  const auto nearest = std::min_element(candidates.begin(), candidates.end(), nearer);
  return nearest == candidates.end() ? "" : *nearest;
}

}  // namespace mayfly::inline base
