#pragma once

#include <cstdint>
#include <memory>
#include <memory_resource>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/text_reader.hpp"

namespace mayfly::formats {

constexpr size_t deepest_yaml = 100;

struct YamlLimits {
  size_t bytes = 64 << 20;
  /// What aliases may repeat, counting a byte for each character and eight for each value.
  size_t repeats = 256 << 20;
};

struct YamlEntry;

/// A value in a YamlFile, with scalars as they were typed.
struct YamlNode {
  enum class Kind : std::uint8_t { null, scalar, list, map };
  enum class Style : std::uint8_t { plain, quoted, binary };

  /// Of a scalar, or how a null was spelled.
  [[nodiscard]] std::string_view text() const;
  [[nodiscard]] std::span<const YamlNode> items() const;
  /// With those from `<<` merged in. No key comes twice.
  [[nodiscard]] std::span<const YamlEntry> entries() const;

  const void* content = nullptr;
  std::uint32_t size = 0;
  std::int32_t line = 0;  ///< From 1.
  Kind kind = Kind::null;
  Style style = Style::plain;
};

struct YamlEntry {
  YamlNode key;
  YamlNode value;
};

/// The whole text of a file of YAML. Throws an Error if it is past the limit.
std::string read_yaml_text(const std::string& path, const std::string& encoding,
                           const YamlLimits& limits = {});

/// Owns the values of one file. An alias shares its anchor's.
class YamlFile {
 public:
  /// Throws an Error that names `name` and the line.
  YamlFile(std::string text, std::string name, const YamlLimits& limits = {});

  /// Those that are not empty.
  [[nodiscard]] const std::vector<YamlNode>& documents() const { return documents_; }
  [[nodiscard]] const std::string& name() const { return name_; }

  /// "file:line".
  [[nodiscard]] std::string where(const YamlNode& node) const;

 private:
  std::string name_;
  std::pmr::monotonic_buffer_resource memory_;
  std::vector<YamlNode> documents_;
};

}  // namespace mayfly::formats
