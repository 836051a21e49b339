#pragma once

#include <concepts>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace mayfly::formats {

/// A JSON value. nlohmann writes and parses it, in json.cpp alone, as its header takes seconds to
/// compile.
struct Json {
  using Array = std::vector<Json>;
  using Object = std::vector<std::pair<std::string, Json>>;  ///< In the order of writing.

  Json() = default;
  Json(bool flag) : value(flag) {}
  template <std::integral Number>
  Json(Number number) : value(static_cast<std::int64_t>(number)) {}
  Json(double number) : value(number) {}
  Json(std::string text) : value(std::move(text)) {}
  Json(const char* text) : value(std::string(text)) {}
  Json(Array items) : value(std::move(items)) {}
  Json(Object members) : value(std::move(members)) {}
  template <typename Value>
  Json(const std::map<std::string, Value>& members)
      : value(Object(members.begin(), members.end())) {}

  /// Null unless the value is of that type.
  template <typename Type>
  [[nodiscard]] const Type* get() const {
    return std::get_if<Type>(&value);
  }

  /// Null unless this is an object with that member.
  [[nodiscard]] const Json* find(std::string_view name) const;

  /// Ends with a newline. Bytes that are not UTF-8 become U+FFFD.
  [[nodiscard]] std::string line() const;
  [[nodiscard]] std::string indented() const;

  std::variant<std::nullptr_t, bool, std::int64_t, double, std::string, Array, Object> value;
};

/// Throws an Error that gives the place of the fault, but not the name of the file.
Json parse_json(std::string_view text);

}  // namespace mayfly::formats
