#pragma once

#include "base/error.hpp"
#include "formats/json.hpp"

namespace mayfly::results {

/// A value with its JSON pointer, for messages. An absent one reads as empty, zero or false.
class Field {
 public:
  using Json = formats::Json;

  Field(const Json* value, std::string place) : value_(value), place_(std::move(place)) {}

  explicit operator bool() const {
    return value_ != nullptr && value_->get<std::nullptr_t>() == nullptr;
  }

  Field operator[](const std::string& key) const {
    return {as<Json::Object>("an object") ? value_->find(key) : nullptr, place_ + "/" + key};
  }

  [[nodiscard]] std::vector<std::pair<std::string, Field>> members() const {
    std::vector<std::pair<std::string, Field>> found;
    if (const auto* object = as<Json::Object>("an object")) {
      for (const auto& [key, member] : *object) {
        found.emplace_back(key, Field(&member, place_ + "/" + key));
      }
    }
    return found;
  }

  template <typename Item>
  std::vector<Item> list(Item (*read)(const Field&)) const {
    std::vector<Item> items;
    if (const auto* array = as<Json::Array>("a list")) {
      for (const auto& item : *array) {
        items.push_back(read({&item, fmt::format("{}/{}", place_, items.size())}));
      }
    }
    return items;
  }

  [[nodiscard]] std::string text() const { return *this ? *as<std::string>("text") : ""; }
  [[nodiscard]] bool flag() const { return *this && *as<bool>("true or false"); }

  [[nodiscard]] double number() const {
    if (!*this) return 0;
    const auto* whole = value_->get<std::int64_t>();
    const double value = whole ? static_cast<double>(*whole) : *as<double>("a number");
    if (value < 0 || value > 1e15) refuse("a number from 0 to 1e15");
    return value;
  }

  [[nodiscard]] std::uint64_t count() const { return static_cast<std::uint64_t>(number()); }

  [[noreturn]] void refuse(std::string_view wanted) const {
    throw Error("{} must be {}", place_.empty() ? "the whole" : place_, wanted);
  }

 private:
  /// Null if the value is absent.
  template <typename Type>
  [[nodiscard]] const Type* as(std::string_view kind) const {
    if (!*this) return nullptr;
    const Type* typed = value_->get<Type>();
    if (typed == nullptr) refuse(kind);
    return typed;
  }

  const Json* value_;
  std::string place_;
};

}  // namespace mayfly::results
