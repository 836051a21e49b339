#pragma once

#include <algorithm>
#include <cstring>
#include <span>
#include <string_view>

// Part of the timing library: the text under which a statement is counted.

namespace mayfly::probe {

/// Writes a statement without what varies between its calls. Constants, parameters and lists of
/// them become `?`, as does the end of a name with four digits or more, which is most likely
/// generated. Comments go, and white space becomes one space.
class StatementShape {
 public:
  /// `room` is no smaller than `sql`, which may be cut off anywhere.
  StatementShape(std::string_view sql, std::span<char> room) : rest_(sql), out_(room.data()) {
    while (!rest_.empty()) copy_token();
    while (text().ends_with(' ') || text().ends_with(';')) --size_;
  }

  [[nodiscard]] std::string_view text() const { return {out_, size_}; }

 private:
  static bool is_digit(char c) { return c >= '0' && c <= '9'; }
  static bool is_letter(char c) {
    return ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || c == '_' || (c & 0x80) != 0;
  }

  [[nodiscard]] char at(size_t index) const { return index < rest_.size() ? rest_[index] : '\0'; }
  void skip(size_t count) { rest_.remove_prefix(std::min(count, rest_.size())); }
  void skip_past(std::string_view end) {
    skip(std::min(rest_.find(end, 1), rest_.size()) + end.size());
  }

  void copy_token() {
    const char first = at(0);
    if (is_letter(first)) {
      copy_name();
    } else if (is_digit(first) || (first == '$' && is_digit(at(1)))) {
      for (skip(1); is_digit(at(0)) || at(0) == '.';) skip(1);
      if (text().ends_with(" -") || text().ends_with("(-")) --size_;
      put_constant();
    } else if (first == '\'') {
      skip_string();
      put_constant();
    } else if ((first == '-' && at(1) == '-') || (first == '/' && at(1) == '*')) {
      skip_past(first == '-' ? "\n" : "*/");
      put_space();
    } else if (first <= ' ') {
      skip(1);
      put_space();
    } else {
      skip(1);
      out_[size_++] = first;
      if (first == ')' && !drop_after("(?)", ", (?)")) drop_after("(?)", ",(?)");
    }
  }

  void copy_name() {
    size_t length = 0;
    size_t digits = 0;
    size_t stem = 0;
    for (; is_letter(at(length)) || is_digit(at(length)); ++length) {
      if (is_digit(at(length)) && digits++ == 0) stem = length;
    }
    const size_t kept = digits < 4 ? length : stem;
    std::memcpy(out_ + size_, rest_.data(), kept);
    size_ += kept;
    if (kept < length) out_[size_++] = '?';
    skip(length);
  }

  void skip_string() {
    const bool has_escapes = (text().ends_with('E') || text().ends_with('e')) &&
                             (size_ == 1 || !is_letter(out_[size_ - 2]));
    if (has_escapes) --size_;
    for (skip(1); !rest_.empty() && (at(0) != '\'' || at(1) == '\'');) {
      skip(at(0) == '\'' || (has_escapes && at(0) == '\\') ? 2 : 1);
    }
    skip(1);
  }

  void put_space() {
    if (size_ > 0 && out_[size_ - 1] != ' ') out_[size_++] = ' ';
  }

  void put_constant() {
    out_[size_++] = '?';
    if (!drop_after("?", ", ?")) drop_after("?", ",?");
  }

  /// Takes `repeat` off the end, if `item` stands before it.
  bool drop_after(std::string_view item, std::string_view repeat) {
    const bool repeats =
        text().ends_with(repeat) && std::string_view(out_, size_ - repeat.size()).ends_with(item);
    if (repeats) size_ -= repeat.size();
    return repeats;
  }

  std::string_view rest_;
  char* out_;
  size_t size_ = 0;
};

}  // namespace mayfly::probe
