#include "formats/json.hpp"

#include <nlohmann/json.hpp>

#include "base/error.hpp"

namespace mayfly::formats {

namespace {

using LibraryJson = nlohmann::ordered_json;

constexpr int deepest_json = 100;

LibraryJson to_library(const Json& json) {
  return std::visit(
      []<typename Type>(const Type& value) {
        if constexpr (std::same_as<Type, Json::Array>) {
          auto items = LibraryJson::array();
          for (const auto& item : value) items.push_back(to_library(item));
          return items;
        } else if constexpr (std::same_as<Type, Json::Object>) {
          auto members = LibraryJson::object();
          for (const auto& [name, member] : value) members[name] = to_library(member);
          return members;
        } else {
          return LibraryJson(value);
        }
      },
      json.value);
}

Json from_library(const LibraryJson& json, int depth) {
  if (depth > deepest_json) throw Error("it nests more than {} deep", deepest_json);
  if (json.is_boolean()) return json.get<bool>();
  if (json.is_string()) return json.get<std::string>();
  if (json.is_number_integer() && json.get<double>() < 0x1p63) return json.get<std::int64_t>();
  if (json.is_number()) return json.get<double>();
  if (json.is_array()) {
    Json::Array items;
    for (const auto& item : json) items.push_back(from_library(item, depth + 1));
    return items;
  }
  if (!json.is_object()) return {};
  Json::Object members;
  for (const auto& [name, member] : json.items())
    members.emplace_back(name, from_library(member, depth + 1));
  return members;
}

std::string dump(const Json& json, int indent) {
  return to_library(json).dump(indent, ' ', false, LibraryJson::error_handler_t::replace) + "\n";
}

}  // namespace

const Json* Json::find(std::string_view name) const {
  if (const auto* members = get<Object>()) {
    for (const auto& [key, member] : *members) {
      if (key == name) return &member;
    }
  }
  return nullptr;
}

std::string Json::line() const {
  return dump(*this, -1);
}

std::string Json::indented() const {
  return dump(*this, 2);
}

Json parse_json(std::string_view text) {
  try {
    return from_library(LibraryJson::parse(text), 0);
  } catch (const LibraryJson::exception& error) {
    // Its message starts with an id in brackets.
    const std::string_view message = error.what();
    throw Error("{}", message.substr(message.find("] ") + 2));
  }
}

}  // namespace mayfly::formats
