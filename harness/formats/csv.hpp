#pragma once

#include <span>
#include <string>
#include <vector>

#include "formats/text_reader.hpp"

namespace mayfly::formats {

struct CsvDialect {
  char delimiter = ',';
  bool padded = false;  ///< Spaces around a field are no part of it.
  bool quotes = true;   ///< Off for COPY's text format.
};

struct CsvField {
  std::string_view text;
  bool quoted = false;
};

/// Whether no field has more than spaces in it.
bool is_blank(std::span<const CsvField> record);

/// Records as RFC 4180 has them, in constant memory. A quote inside a bare field is plain text.
class CsvReader {
 public:
  static constexpr size_t longest_record = 4 << 20;
  static constexpr size_t most_fields = 20000;

  CsvReader(TextReader text, CsvDialect dialect) : text_(std::move(text)), dialect_(dialect) {}

  /// The next record, valid until the next call; empty at the end. An empty line has one field.
  /// Throws an Error that names the line.
  std::span<const CsvField> next();

  /// Where that record starts.
  [[nodiscard]] LineNumber line() const { return line_; }

 private:
  std::string_view next_line();
  void split_bare(std::string_view line);
  void split_quoted(std::string_view line);
  void read_quoted(std::string_view& rest);
  void add_field(std::string_view text, bool quoted);
  void check_size(size_t size) const;

  TextReader text_;
  CsvDialect dialect_;
  LineNumber line_ = 0;
  std::string long_line_;
  std::string unquoted_;
  std::vector<size_t> ends_;
  std::vector<CsvField> fields_;
};

/// A field of COPY's text format without its backslash escapes.
std::string unescape_copy_text(std::string_view field);

}  // namespace mayfly::formats
