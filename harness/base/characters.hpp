#pragma once

#include <algorithm>
#include <initializer_list>
#include <string_view>

// ASCII alone, whatever the locale.

namespace mayfly::inline base {

constexpr bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

constexpr bool is_letter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

constexpr bool is_space(char c) {
  return c == ' ' || (c >= '\t' && c <= '\r');
}

/// Removes the digits that `text` starts with, and returns them.
constexpr std::string_view take_digits(std::string_view& text) {
  size_t count = 0;
  while (count < text.size() && is_digit(text[count])) ++count;
  const std::string_view digits = text.substr(0, count);
  text.remove_prefix(count);
  return digits;
}

/// Removes `prefix` if `text` starts with it.
constexpr bool take(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

constexpr bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

/// What stands between `before` and `after`; empty if they are not there.
constexpr std::string_view between(std::string_view text, std::string_view before,
                                   std::string_view after) {
  const size_t end = text.find(after);
  const size_t start = end == std::string_view::npos ? end : text.substr(0, end).rfind(before);
  if (start == std::string_view::npos) return {};
  return text.substr(start + before.size(), end - start - before.size());
}

}  // namespace mayfly::inline base
