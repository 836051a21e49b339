#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "os/files.hpp"

struct gzFile_s;

namespace mayfly::formats {

using LineNumber = std::int64_t;

/// A file's bytes, unpacked if it is gzip.
class ByteReader {
 public:
  ByteReader(Fd file, std::string name);

  /// Fills `buffer` unless the file ends first.
  size_t read(std::span<char> buffer);

  [[nodiscard]] bool is_packed() const;
  [[nodiscard]] const std::string& name() const { return name_; }

 private:
  std::string name_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
};

/// A file's lines in constant memory, as if it had been saved plainly: unpacked, with no
/// byte-order mark, and with "\n" for CRLF or CR where those are the file's own line ends.
class TextReader {
 public:
  /// A longer line may come in pieces, cut after a space or comma where there is one.
  static constexpr size_t piece_size = 65536;

  /// Converts from `encoding` to UTF-8; with none, the bytes pass unchecked.
  TextReader(Fd file, std::string name, const std::string& encoding);
  TextReader(const std::string& path, const std::string& encoding);

  /// The next line with its end, valid until the next call; empty at the end of the file.
  /// Throws an Error that names the line for a NUL, or for bytes that are not of the encoding.
  std::string_view next();

  /// Of what next() last returned, from 1.
  [[nodiscard]] LineNumber line() const { return line_; }
  [[nodiscard]] bool starts_line() const { return starts_line_; }

  /// Whether the text so far is the file's own bytes.
  [[nodiscard]] bool is_verbatim() const;
  [[nodiscard]] const std::string& name() const { return bytes_.name(); }

 private:
  enum class LineEnd { unknown, lf, crlf, cr };

  bool fill();
  std::string_view decode(bool is_last);
  void choose_line_end(std::string_view text);
  void append(std::string_view text);
  [[noreturn]] void fail(std::string_view before, std::string_view problem) const;

  ByteReader bytes_;
  std::string encoding_;
  std::unique_ptr<void, int (*)(void*)> converter_;
  std::string raw_;
  std::string decoded_;
  std::string text_;
  size_t taken_ = 0;
  LineEnd line_end_ = LineEnd::unknown;
  bool after_cr_ = false;
  bool at_end_ = false;
  bool has_mark_ = false;
  LineNumber line_ = 0;
  bool starts_line_ = true;
  bool ended_line_ = true;
};

/// What to do about a file that is not UTF-8.
inline constexpr std::string_view encoding_remedy =
    "save the file as UTF-8, or name its encoding on its step, as in `encoding: windows-1252` or "
    "`encoding: utf-16`";

/// Throws an Error unless TextReader can convert from `encoding`.
void check_encoding(const std::string& encoding);

}  // namespace mayfly::formats
