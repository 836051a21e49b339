#include "formats/text_reader.hpp"

#include <fcntl.h>
#include <iconv.h>
#include <zlib.h>

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/strings.hpp"
#include "os/signals.hpp"

namespace mayfly::formats {
namespace {

constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

iconv_t open_converter(const std::string& encoding) {
  std::string name = to_lower(encoding);
  // PostgreSQL's names for the Windows code pages.
  if (name.starts_with("win") && parse_number<int>(name.substr(3))) name.replace(0, 3, "cp");
  // After a slash, iconv takes options that drop what it cannot convert.
  iconv_t converter = iconv_open("UTF-8", split(name, '/').front().c_str());
  if (reinterpret_cast<std::intptr_t>(converter) == -1) {
    throw Error("'{}' is not an encoding; `iconv -l` lists them", encoding);
  }
  return converter;
}

}  // namespace

void check_encoding(const std::string& encoding) {
  iconv_close(open_converter(encoding));
}

ByteReader::ByteReader(Fd file, std::string name)
    : name_(std::move(name)), file_(gzdopen(fcntl(file.get(), F_DUPFD_CLOEXEC, 0), "rb"), gzclose) {
  if (!file_) throw_errno("cannot open {}", name_);
}

size_t ByteReader::read(std::span<char> buffer) {
  throw_if_interrupted();
  const int count = gzread(file_.get(), buffer.data(), static_cast<unsigned>(buffer.size()));
  int status = Z_OK;
  gzerror(file_.get(), &status);
  if (status == Z_ERRNO) throw_errno("cannot read {}", name_);
  if (status != Z_OK)
    throw Error("{}: the gzip data is damaged or cut short; pack it again", name_);
  return static_cast<size_t>(count);
}

bool ByteReader::is_packed() const {
  return gzdirect(file_.get()) == 0;
}

TextReader::TextReader(Fd file, std::string name, const std::string& encoding)
    : bytes_(std::move(file), std::move(name)),
      encoding_(encoding),
      converter_(encoding.empty() ? nullptr : open_converter(encoding), iconv_close) {}

TextReader::TextReader(const std::string& path, const std::string& encoding)
    : TextReader(open_file(path, O_RDONLY), path, encoding) {}

std::string_view TextReader::next() {
  size_t end = text_.find('\n', taken_);
  while (end == npos && text_.size() - taken_ < piece_size && fill()) end = text_.find('\n');
  if (end == npos && !at_end_) end = text_.find_last_of(" ,");
  if (end == npos || end < taken_) end = text_.size() - 1;
  std::string_view piece = std::string_view(text_).substr(taken_, end + 1 - taken_);
  if (piece.empty()) return piece;
  taken_ += piece.size();
  starts_line_ = std::exchange(ended_line_, piece.back() == '\n');
  if (starts_line_ && ++line_ == 1 && piece.starts_with(byte_order_mark)) {
    has_mark_ = true;
    piece.remove_prefix(byte_order_mark.size());
  }
  return piece;
}

bool TextReader::is_verbatim() const {
  return !converter_ && !has_mark_ && line_end_ <= LineEnd::lf && !after_cr_ && !bytes_.is_packed();
}

bool TextReader::fill() {
  if (at_end_) return false;
  text_.erase(0, std::exchange(taken_, 0));
  std::array<char, piece_size> block;
  std::string_view text(block.data(), bytes_.read(block));
  at_end_ = text.size() < block.size();
  if (converter_) {
    raw_ += text;
    text = decode(at_end_);
  }
  if (const size_t nul = text.find('\0'); nul != npos) {
    fail(text.substr(0, nul), "a NUL byte, which PostgreSQL cannot store and UTF-16 is full of");
  }
  append(text);
  if (at_end_ && after_cr_) text_ += '\n';
  return true;
}

std::string_view TextReader::decode(bool is_last) {
  decoded_.resize(raw_.size() * 4 + 16);
  char* in = raw_.data();
  char* out = decoded_.data();
  size_t left = raw_.size();
  size_t room = decoded_.size();
  const bool failed = iconv(converter_.get(), &in, &left, &out, &room) == static_cast<size_t>(-1);
  const std::string_view text(decoded_.data(), decoded_.size() - room);
  if (failed && (errno != EINVAL || is_last)) fail(text, "bytes that are not " + encoding_);
  raw_.erase(0, raw_.size() - left);
  return text;
}

/// A carriage return in a file that also has plain line ends may be data, as in a dump.
void TextReader::choose_line_end(std::string_view text) {
  size_t feeds = 0;
  size_t pairs = 0;
  size_t returns = 0;
  bool after_cr = after_cr_;
  for (const char c : text) {
    if (c == '\n') ++feeds;
    if (after_cr) ++(c == '\n' ? pairs : returns);
    after_cr = c == '\r';
  }
  if (returns > feeds && !text.ends_with('\n')) {
    line_end_ = LineEnd::cr;
  } else if (feeds > 0) {
    line_end_ = pairs == feeds ? LineEnd::crlf : LineEnd::lf;
  }
}

void TextReader::append(std::string_view text) {
  if (line_end_ == LineEnd::unknown) choose_line_end(text);
  while (!text.empty()) {
    if (std::exchange(after_cr_, false) && (text.front() != '\n' || line_end_ == LineEnd::lf)) {
      text_ += line_end_ == LineEnd::cr ? '\n' : '\r';
    }
    const size_t cr = line_end_ == LineEnd::lf ? npos : text.find('\r');
    text_ += text.substr(0, cr);
    if (cr == npos) return;
    after_cr_ = true;
    text.remove_prefix(cr + 1);
  }
}

void TextReader::fail(std::string_view before, std::string_view problem) const {
  const LineNumber line =
      line_ + (ended_line_ ? 1 : 0) + std::count(before.begin(), before.end(), '\n');
  throw Error("{}:{}: {}; {}", name(), line, problem, encoding_remedy);
}

}  // namespace mayfly::formats
