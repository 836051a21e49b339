#include "formats/yaml.hpp"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <bit>
#include <istream>
#include <map>
#include <set>

#include "base/characters.hpp"
#include "base/error.hpp"
#include "base/strings.hpp"
#include "os/signals.hpp"

namespace mayfly::formats {
namespace {

using Kind = YamlNode::Kind;
using Style = YamlNode::Style;

constexpr std::uint64_t value_weight = 8;
/// Up to this size, the memory that the parser takes does not matter.
constexpr size_t small_text = 64 << 10;

/// yaml-cpp writes the escapes \_ and \N as one byte each, which is not UTF-8.
std::string mend_escapes(std::string_view text) {
  std::string mended;
  int continuation = 0;
  for (const char c : text) {
    const int ones = std::countl_one(static_cast<unsigned char>(c));
    if (ones == 1 && continuation == 0) mended += '\xC2';
    continuation = std::max(0, ones == 1 ? continuation - 1 : ones - 1);
    mended += c;
  }
  return mended;
}

/// yaml-cpp holds back every token from a bracket that starts a line until the bracket closes, in
/// case it turns out to be a key, and a token takes some 100 bytes. After `---` or `key:` on the
/// same line it cannot be one, so this puts a document's and a top-level key's bracket there.
void rule_out_bracketed_keys(std::string& text) {
  bool starts_document = true;
  size_t after_key = npos;
  std::string changed;
  size_t copied = 0;
  for (size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = std::min(text.find('\n', start), text.size());
    const std::string_view whole = std::string_view(text).substr(start, end - start);
    const std::string_view line = trim(whole);
    if (line.empty() || line.starts_with('#')) continue;
    const size_t first = line.data() - text.data();
    if ((line[0] == '[' || line[0] == '{') && (starts_document || after_key != npos)) {
      changed.append(text, copied, (starts_document ? start : after_key) - copied);
      changed += starts_document ? std::string("--- ") : std::string{' ', line[0]};
      copied = starts_document ? start : after_key;
      if (!starts_document) text[first] = ' ';
    }
    const std::string_view code = trim(line.substr(0, line.find(" #")));
    starts_document = first == start && code == "---";
    const bool is_key = first == start && code.ends_with(':') && !code.contains(": ");
    after_key = is_key ? start + code.size() : npos;
  }
  if (!changed.empty()) text = std::move(changed.append(text, copied));
}

/// Gives the parser its text and takes its events.
class TreeBuilder : public YAML::EventHandler, public std::streambuf {
 public:
  TreeBuilder(std::string_view text, const std::string& name, std::pmr::memory_resource& memory,
              std::vector<YamlNode>& documents, size_t most_repeats)
      : text_(text),
        unread_(text),
        name_(name),
        memory_(memory),
        documents_(documents),
        most_repeats_(most_repeats) {}

  void OnDocumentStart(const YAML::Mark& mark) override {
    // yaml-cpp finds empty documents for ever at a stray comma or bracket.
    if (std::exchange(document_start_, mark.pos) == mark.pos)
      fail(mark.line + 1, "a stray character starts this value; put it in quotes");
    anchors_.clear();
  }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    // The mark of a missing value is that of the token after it.
    std::string_view rest = text_.substr(std::min<size_t>(mark.pos, text_.size()));
    std::string_view spelling;
    for (const std::string_view word : {"null", "Null", "NULL", "~"}) {
      if (spelling.empty() && take(rest, word)) spelling = word;
    }
    if (!expects_key() && rest.starts_with(':')) spelling = {};
    const int line = spelling.empty() ? line_ : mark.line + 1;
    add({{keep(std::span(spelling)), static_cast<std::uint32_t>(spelling.size()), line},
         value_weight,
         0},
        anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) fail(mark.line + 1, "an alias stands inside its own anchor");
    repeats_ += found->second.weight;
    if (repeats_ > most_repeats_) {
      fail(mark.line + 1, fmt::format("aliases repeat more than {}; write the values out",
                                      format_bytes(most_repeats_)));
    }
    Value value = found->second;
    value.node.line = mark.line + 1;
    check_depth(mark, value.depth);
    add(value, YAML::NullAnchor);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    const Style style = tag.ends_with("binary")               ? Style::binary
                        : tag == "!" || tag.ends_with(":str") ? Style::quoted
                                                              : Style::plain;
    if (style != Style::binary) check_tag(mark, tag);
    const std::string text = style == Style::quoted ? mend_escapes(value) : value;
    add({{keep(std::span(text)), static_cast<std::uint32_t>(text.size()), mark.line + 1,
          Kind::scalar, style},
         value.size() + value_weight,
         0},
        anchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(Kind::list, mark, tag, anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(Kind::map, mark, tag, anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

  [[noreturn]] void fail(int line, std::string_view problem) const {
    throw Error("{}:{}: {}{}", name_, line, problem, hint(line));
  }

  /// Of the last value.
  [[nodiscard]] int line() const { return line_; }

 protected:
  int_type underflow() override {
    throw_if_interrupted();
    const std::string_view block = unread_.substr(0, 16384);
    unread_.remove_prefix(block.size());
    // It reports nothing until the brackets close, so nesting shows here first.
    for (const char c : block)
      unreported_depth_ += c == '[' || c == '{' ? 1 : c == ']' || c == '}' || c == ')' ? -1 : 0;
    if (unreported_depth_ > 100000) fail_deep(line_);
    char* start = const_cast<char*>(block.data());
    setg(const_cast<char*>(text_.data()), start, start + block.size());
    return block.empty() ? traits_type::eof() : traits_type::to_int_type(*start);
  }

 private:
  /// A node with its size and depth as they would be with no aliases.
  struct Value {
    YamlNode node;
    std::uint64_t weight = 0;
    size_t depth = 0;
  };

  struct Open : Value {
    size_t first = 0;  ///< In pending_.
    YAML::anchor_t anchor = YAML::NullAnchor;
  };

  template <typename Item>
  const void* keep(std::span<const Item> items) {
    auto* copy = static_cast<Item*>(memory_.allocate(items.size_bytes() + 1, alignof(Item)));
    std::uninitialized_copy(items.begin(), items.end(), copy);
    return copy;
  }

  [[nodiscard]] bool expects_key() const {
    return !open_.empty() && open_.back().node.kind == Kind::map &&
           (pending_.size() - open_.back().first) % 2 == 0;
  }

  void check_depth(const YAML::Mark& mark, size_t more) const {
    if (open_.size() + more > deepest_yaml) fail_deep(mark.line + 1);
  }

  [[noreturn]] void fail_deep(int line) const {
    fail(line, fmt::format("values nest deeper than {}; put deep JSON in quotes", deepest_yaml));
  }

  void check_tag(const YAML::Mark& mark, const std::string& tag) const {
    if (tag.size() > 1 && tag[0] == '!') {
      fail(mark.line + 1,
           fmt::format("unknown tag {}; if it is part of the value, put the value in quotes", tag));
    }
  }

  void open(Kind kind, const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor) {
    check_depth(mark, 1);
    check_tag(mark, tag);
    if (expects_key())
      fail(mark.line + 1,
           "this is a template, or a key that is a list or a map; put text that starts with { or [ "
           "in quotes");
    open_.push_back(
        {{{.line = mark.line + 1, .kind = kind}, value_weight, 1}, pending_.size(), anchor});
  }

  void close() {
    Open done = open_.back();
    open_.pop_back();
    const auto children = std::span<const YamlNode>(pending_).subspan(done.first);
    if (done.node.kind == Kind::list) {
      done.node.content = keep(children);
      done.node.size = static_cast<std::uint32_t>(children.size());
    } else {
      const auto entries = pair_up(children);
      done.node.content = keep(std::span(entries));
      done.node.size = static_cast<std::uint32_t>(entries.size());
    }
    pending_.resize(done.first);
    add(done, done.anchor);
  }

  std::vector<YamlEntry> pair_up(std::span<const YamlNode> children) {
    std::vector<YamlEntry> entries;
    std::vector<YamlNode> merged;
    std::set<std::string_view> keys;
    for (size_t i = 0; i + 1 < children.size(); i += 2) {
      const YamlEntry entry{children[i], children[i + 1]};
      if (entry.key.text() != "<<" || entry.key.style != Style::plain) {
        if (!keys.insert(entry.key.text()).second) {
          fail(entry.key.line, fmt::format("'{}' is given twice; keep one", entry.key.text()));
        }
        entries.push_back(entry);
      } else if (entry.value.kind == Kind::list) {
        merged.insert(merged.end(), entry.value.items().begin(), entry.value.items().end());
      } else {
        merged.push_back(entry.value);
      }
    }
    for (const auto& source : merged) {
      if (source.kind != Kind::map) fail(source.line, "<< takes a map, or a list of maps");
      for (const auto& entry : source.entries()) {
        if (keys.insert(entry.key.text()).second) entries.push_back(entry);
      }
    }
    return entries;
  }

  void add(const Value& value, YAML::anchor_t anchor) {
    unreported_depth_ = 0;
    line_ = std::max(line_, value.node.line);
    if (anchor != YAML::NullAnchor) anchors_[anchor] = value;
    if (open_.empty()) {
      if (value.node.kind != Kind::null) documents_.push_back(value.node);
      return;
    }
    open_.back().weight += value.weight;
    open_.back().depth = std::max(open_.back().depth, value.depth + 1);
    pending_.push_back(value.node);
  }

  /// What an editor does not show, on or next to the line.
  [[nodiscard]] std::string_view hint(int line) const {
    std::string_view rest = text_;
    for (int number = 1; number <= line + 1 && !rest.empty(); ++number) {
      const std::string_view text = rest.substr(0, rest.find('\n'));
      rest.remove_prefix(std::min(rest.size(), text.size() + 1));
      if (number + 1 < line) continue;
      if (text.substr(0, text.find_first_not_of(" \t")).contains("\t"))
        return "; indent with spaces, not tabs";
      if (text.contains("\xC2\xA0"))
        return "; replace the no-break space (U+00A0) with a plain one";
      if (text.starts_with("```")) return "; remove the ``` lines of the code fence";
    }
    return "";
  }

  std::string_view text_;
  std::string_view unread_;
  const std::string& name_;
  std::pmr::memory_resource& memory_;
  std::vector<YamlNode>& documents_;
  size_t most_repeats_;
  std::vector<Open> open_;
  std::vector<YamlNode> pending_;
  std::map<YAML::anchor_t, Value> anchors_;
  std::uint64_t repeats_ = 0;
  long unreported_depth_ = 0;

  int line_ = 1;
  int document_start_ = -1;
};

}  // namespace

std::string_view YamlNode::text() const {
  return {static_cast<const char*>(content), kind <= Kind::scalar ? size : 0};
}

std::span<const YamlNode> YamlNode::items() const {
  return {static_cast<const YamlNode*>(content), kind == Kind::list ? size : 0};
}

std::span<const YamlEntry> YamlNode::entries() const {
  return {static_cast<const YamlEntry*>(content), kind == Kind::map ? size : 0};
}

std::string read_yaml_text(const std::string& path, const std::string& encoding,
                           const YamlLimits& limits) {
  TextReader reader(path, encoding.empty() ? "UTF-8" : encoding);
  std::string text;
  for (std::string_view piece; !(piece = reader.next()).empty(); text += piece) {
    if (text.size() + piece.size() > limits.bytes) {
      throw Error(
          "{}: the file is larger than {}; split it, or put rows in CSV, which has no limit", path,
          format_bytes(limits.bytes));
    }
  }
  return text;
}

YamlFile::YamlFile(std::string text, std::string name, const YamlLimits& limits)
    : name_(std::move(name)) {
  if (text.size() > small_text) rule_out_bracketed_keys(text);
  // yaml-cpp takes an open quote for closed if the text ends in a newline, but not in a comment.
  text += text.ends_with('\n') ? "#" : "\n#";
  TreeBuilder builder(text, name_, memory_, documents_, limits.repeats);
  std::istream stream(&builder);
  stream.exceptions(std::ios::badbit);
  try {
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(builder)) continue;
  } catch (const YAML::Exception& error) {
    if (error.msg == YAML::ErrorMsg::EOF_IN_SCALAR)
      builder.fail(builder.line(), "a quote on this line or the next is never closed");
    builder.fail(error.mark.line + 1, "not YAML: " + error.msg);
  }
}

std::string YamlFile::where(const YamlNode& node) const {
  return fmt::format("{}:{}", name_, node.line);
}

}  // namespace mayfly::formats
