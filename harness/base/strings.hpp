#pragma once

#include <charconv>
#include <cstdint>
#include <ctime>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/stopwatch.hpp"

namespace mayfly::inline base {

constexpr size_t npos = std::string_view::npos;

std::string_view trim(std::string_view text);

/// Keeps empty parts, so there is always one more part than there are separators.
std::vector<std::string> split(std::string_view text, char separator);

std::string join(const std::vector<std::string>& parts, std::string_view separator);

/// ASCII letters only, whatever the locale.
std::string to_lower(std::string_view text);

std::string replace_all(std::string_view text, std::string_view from, std::string_view to);

/// The last `count` lines, without the final newline.
std::string last_lines(std::string_view text, size_t count);

/// One word for a POSIX shell; bare where that is safe.
std::string shell_quote(std::string_view word);
std::string shell_join(const std::vector<std::string>& words);

/// Escapes all but RFC 3986's unreserved characters.
std::string percent_encode(std::string_view text);

/// "26 MB", in powers of 1024 as PostgreSQL has them.
std::string format_bytes(std::uint64_t bytes);

/// ISO 8601, in UTC.
std::string format_time(std::time_t time);

/// "500MB", "2 G", "1024". Nothing for any other text.
std::optional<std::uint64_t> parse_bytes(std::string_view text);

/// "90", "90s", "1.5 min", "2h", "7 days". Nothing for any other text.
std::optional<Seconds> parse_duration(std::string_view text);

/// The candidate with the fewest edits from `word`, for "did you mean".
std::string nearest_word(std::string_view word, const std::vector<std::string>& candidates);

/// Nothing unless the whole text is a number that fits.
template <typename Number>
std::optional<Number> parse_number(std::string_view text) {
  Number value{};
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || stop != text.data() + text.size()) return std::nullopt;
  return value;
}

}  // namespace mayfly::inline base
