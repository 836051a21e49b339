#include "formats/csv.hpp"

#include "base/characters.hpp"
#include "base/error.hpp"
#include "base/strings.hpp"

namespace mayfly::formats {
namespace {

std::string_view without_line_end(std::string_view line) {
  if (line.ends_with('\n')) line.remove_suffix(line.ends_with("\r\n") ? 2 : 1);
  return line;
}

void skip_spaces(std::string_view& text) {
  while (take(text, " ")) continue;
}

}  // namespace

bool is_blank(std::span<const CsvField> record) {
  return std::all_of(record.begin(), record.end(), [](const CsvField& field) {
    return std::all_of(field.text.begin(), field.text.end(), is_space);
  });
}

std::span<const CsvField> CsvReader::next() {
  fields_.clear();
  line_ = text_.line() + 1;
  const std::string_view line = next_line();
  if (line.empty()) return {};
  if (dialect_.quotes && line.contains('"')) {
    split_quoted(line);
  } else {
    split_bare(without_line_end(line));
  }
  return fields_;
}

std::string_view CsvReader::next_line() {
  std::string_view piece = text_.next();
  if (piece.empty() || piece.back() == '\n') return piece;
  for (long_line_ = piece; !piece.empty() && piece.back() != '\n'; long_line_ += piece) {
    check_size(long_line_.size());
    piece = text_.next();
  }
  return long_line_;
}

void CsvReader::split_bare(std::string_view line) {
  for (size_t end = 0; end != npos; line.remove_prefix(end + 1)) {
    end = line.find(dialect_.delimiter);
    add_field(line.substr(0, end), false);
  }
}

void CsvReader::split_quoted(std::string_view line) {
  unquoted_.clear();
  ends_.clear();
  for (std::string_view rest = line;; rest.remove_prefix(1)) {
    if (dialect_.padded) skip_spaces(rest);
    const bool quoted = take(rest, "\"");
    if (quoted) {
      read_quoted(rest);
      if (dialect_.delimiter != ' ') skip_spaces(rest);
    }
    const std::string_view bare = without_line_end(rest.substr(0, rest.find(dialect_.delimiter)));
    if (quoted && !bare.empty()) {
      throw Error(
          "{}:{}: field {} goes on after its closing quote; put the whole field in quotes, and "
          "write a quote inside it as \"\"",
          text_.name(), line_, fields_.size() + 1);
    }
    unquoted_ += dialect_.padded ? trim(bare) : bare;
    ends_.push_back(unquoted_.size());
    add_field({}, quoted);
    rest.remove_prefix(bare.size());
    if (!rest.starts_with(dialect_.delimiter)) break;
  }
  for (size_t i = 0, start = 0; i < fields_.size(); start = ends_[i++]) {
    fields_[i].text = std::string_view(unquoted_).substr(start, ends_[i] - start);
  }
}

void CsvReader::read_quoted(std::string_view& rest) {
  for (;;) {
    const size_t quote = rest.find('"');
    unquoted_ += rest.substr(0, quote);
    if (quote != npos) {
      rest.remove_prefix(quote + 1);
      if (!take(rest, "\"")) return;
      unquoted_ += '"';
      continue;
    }
    check_size(unquoted_.size());
    rest = next_line();
    if (rest.empty()) {
      throw Error("{}:{}: the quote that opens field {} is never closed", text_.name(), line_,
                  fields_.size() + 1);
    }
  }
}

void CsvReader::add_field(std::string_view text, bool quoted) {
  if (fields_.size() == most_fields) {
    throw Error("{}:{}: a row may have {} fields at most", text_.name(), line_, most_fields);
  }
  fields_.push_back({dialect_.padded ? trim(text) : text, quoted});
}

void CsvReader::check_size(size_t size) const {
  if (size <= longest_record) return;
  throw Error("{}:{}: the row is longer than {}; close its quote, or load the file with \\copy",
              text_.name(), line_, format_bytes(longest_record));
}

std::string unescape_copy_text(std::string_view field) {
  constexpr std::string_view letters = "bfnrtv";
  std::string text;
  while (!field.empty()) {
    if (field.size() > 1 && take(field, "\\")) {
      const bool is_hex = field.front() == 'x';
      const char* first = field.data() + (is_hex ? 1 : 0);
      const char* last = field.data() + std::min<size_t>(3, field.size());
      unsigned code = 0;
      if (const auto [end, error] = std::from_chars(first, last, code, is_hex ? 16 : 8);
          error == std::errc()) {
        text += static_cast<char>(code);
        field.remove_prefix(end - field.data());
        continue;
      }
      const size_t letter = letters.find(field.front());
      text += letter == npos ? field.front() : "\b\f\n\r\t\v"[letter];
    } else {
      text += field.front();
    }
    field.remove_prefix(1);
  }
  return text;
}

}  // namespace mayfly::formats
