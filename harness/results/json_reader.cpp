#include <nlohmann/json.hpp>
#include <set>

#include "base/error.hpp"
#include "results/json.hpp"

namespace mayfly::results {
namespace {

using ParsedJson = nlohmann::json;

/// A value with its JSON pointer, for messages. An absent one reads as empty, zero or false.
class Field {
 public:
  Field(const ParsedJson* value, std::string place) : value_(value), place_(std::move(place)) {}

  explicit operator bool() const { return value_ != nullptr && !value_->is_null(); }

  Field operator[](const std::string& key) const {
    const bool found = holds(&ParsedJson::is_object, "an object") && value_->contains(key);
    return {found ? &value_->at(key) : nullptr, place_ + "/" + key};
  }

  [[nodiscard]] std::vector<std::string> keys() const {
    std::vector<std::string> names;
    if (!holds(&ParsedJson::is_object, "an object")) return names;
    for (const auto& item : value_->items()) names.push_back(item.key());
    return names;
  }

  template <typename Item>
  std::vector<Item> list(Item (*read)(const Field&)) const {
    std::vector<Item> items;
    if (!holds(&ParsedJson::is_array, "a list")) return items;
    for (const auto& item : *value_) {
      items.push_back(read({&item, fmt::format("{}/{}", place_, items.size())}));
    }
    return items;
  }

  [[nodiscard]] std::string text() const {
    return holds(&ParsedJson::is_string, "text") ? value_->get<std::string>() : "";
  }

  [[nodiscard]] bool flag() const {
    return holds(&ParsedJson::is_boolean, "true or false") && value_->get<bool>();
  }

  [[nodiscard]] double number() const {
    const double value = holds(&ParsedJson::is_number, "a number") ? value_->get<double>() : 0;
    if (value < 0 || value > 1e15) refuse("a number from 0 to 1e15");
    return value;
  }

  [[nodiscard]] std::uint64_t count() const { return static_cast<std::uint64_t>(number()); }

  [[noreturn]] void refuse(std::string_view wanted) const {
    throw Error("{} must be {}", place_.empty() ? "the whole" : place_, wanted);
  }

 private:
  bool holds(bool (ParsedJson::*is_kind)() const noexcept, std::string_view kind) const {
    if (*this && !(value_->*is_kind)()) refuse(kind);
    return static_cast<bool>(*this);
  }

  const ParsedJson* value_;
  std::string place_;
};

Trial read_trial(const Field& field) {
  const Field seconds = field["seconds"];
  Trial trial{.startup = seconds["startup"].number(),
              .run = seconds["run"].number(),
              .teardown = seconds["teardown"].number(),
              .cache = field["cache"].text(),
              .tps = field["tps"].number(),
              .transactions = field["transactions"].count(),
              .rows = field["rows"].count()};
  for (const char* phase : {"startup", "teardown"}) {
    if (!seconds[phase]) seconds[phase].refuse("given");
  }
  if (trial.run < 1e-9) seconds["run"].refuse("a time above 0");
  for (const auto& key : seconds.keys()) {
    if (key == "startup" || key == "run" || key == "teardown" || key == "total") continue;
    trial.startup_parts[key] = seconds[key].number();
  }
  if (const Field gaps = field["gaps"]) {
    trial.gaps = {gaps["in_run"].count(), gaps["per_session"].count()};
  }
  return trial;
}

StatementTime read_statement(const Field& field) {
  return {field["text"].text(), field["mean_ms"].number(), field["calls"].count()};
}

Variant read_variant(const Field& field) {
  Variant variant{.name = field["name"].text(),
                  .use = field["use"].text(),
                  .storage = field["storage"].text(),
                  .filesystem = field["filesystem"].text(),
                  .durable = field["durable"].flag(),
                  .first_start = field["first_start_seconds"].number(),
                  .peak_bytes = field["peak_bytes"].count(),
                  .trials = field["trials"].list(read_trial)};
  if (variant.name.empty()) field["name"].refuse("given");
  for (const auto& name : field["settings"].keys()) {
    variant.settings[name] = field["settings"][name].text();
  }
  variant.profile.statements = field["statements"].list(read_statement);
  variant.profile.top_statements = field["top_statements"].list(read_statement);
  if (const Field latency = field["latency_ms"]) {
    variant.profile.latency = {latency["p50"].number(), latency["p95"].number(),
                               latency["p99"].number()};
  }
  return variant;
}

Result read_result(const Field& root) {
  if (root["format"].number() > 1) {
    throw Error("format {} is from a later mayfly; upgrade to read it", root["format"].number());
  }
  Result result{.mayfly = root["mayfly"].text(),
                .started = root["started"].text(),
                .postgresql = root["postgresql"].text(),
                .server = root["server"].text(),
                .failure = root["failure"].text(),
                .variants = root["variants"].list(read_variant)};
  if (root["format"].number() != 1 || result.variants.empty()) {
    throw Error("this is no result of an experiment; save one with `bench` or `compare` --json");
  }
  const Field machine = root["machine"];
  result.machine = {machine["processor"].text(), machine["processors"].count(),
                    machine["memory_bytes"].count(), machine["system"].text()};
  const Field workload = root["workload"];
  result.workload = {workload["name"].text(), workload["description"].text(),
                     workload["check"].text(), workload["compared"].text() == "run"};
  std::set<std::string> names;
  for (const auto& variant : result.variants) {
    if (!names.insert(variant.name).second) throw Error("two variants are named {}", variant.name);
    if (variant.trials.size() != result.rounds()) {
      throw Error("{} has {} trials and {} has {}; each needs one for every round", variant.name,
                  variant.trials.size(), result.variants.front().name, result.rounds());
    }
  }
  return result;
}

}  // namespace

Result parse_result(std::string_view json) {
  try {
    const ParsedJson root = ParsedJson::parse(json);
    return read_result({&root, ""});
  } catch (const ParsedJson::exception& error) {
    const std::string_view reason = error.what();
    throw Error("not JSON: {}", reason.substr(reason.find("] ") + 2, 200));
  }
}

}  // namespace mayfly::results
