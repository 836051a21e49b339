#include "cli/config/config_file.hpp"

#include <algorithm>
#include <set>

#include "base/characters.hpp"
#include "base/strings.hpp"
#include "cli/config/fixture_keys.hpp"

namespace mayfly::cli {
namespace {

using Kind = formats::YamlNode::Kind;

/// Aliases may not take it much past its size either, as each value becomes a copy.
constexpr formats::YamlLimits config_limits{.bytes = 4 << 20, .repeats = 4 << 20};

/// The one key that has no flag.
constexpr std::string_view databases_key = "databases";

class ConfigReader {
 public:
  ConfigReader(const formats::YamlFile& file, Config& config) : file_(file), config_(config) {}

  [[nodiscard]] const ConfigKey& key_of(const formats::YamlNode& name) const {
    const std::string wanted = plain_key(name);
    std::vector<std::string> known;
    for (const auto& key : config_keys()) {
      const auto names = key.names();
      if (std::count(names.begin(), names.end(), wanted) != 0) return key;
      known.push_back(names.front());
    }
    known.emplace_back(databases_key);
    refuse_key(file_, name, known);
  }

  void apply(const ConfigKey& key, const formats::YamlNode& node) {
    if (node.kind == Kind::list && key.shape != ConfigKey::Shape::single) {
      for (const auto& item : node.items()) apply(key, item);
    } else if (node.kind == Kind::map && key.shape == ConfigKey::Shape::map) {
      for (const auto& [name, value] : node.entries())
        apply_one(key, value, fmt::format("{}=", name.text()));
    } else if (node.kind == Kind::map && key.flag == "fixture") {
      config_.sandbox.spec.fixtures.push_back(read_fixture(file_, node));
    } else if (node.kind != Kind::null || key.shape == ConfigKey::Shape::single) {
      apply_one(key, node, "");
    }
  }

  void add_databases(const formats::YamlNode& node) {
    if (node.kind == Kind::null) return;
    if (node.kind != Kind::map) {
      throw Error("{}: databases: give each a line `NAME:`, and its `fixtures:` indented below",
                  file_.where(node));
    }
    for (const auto& [name, keys] : node.entries()) add_database(name, keys);
  }

 private:
  void add_database(const formats::YamlNode& name, const formats::YamlNode& keys) {
    builder::SnapshotSpec& spec = config_.sandbox.spec;
    try {
      const std::string database = to_name({.text = std::string(name.text())});
      if (std::ranges::count(spec.further_databases, database) == 0)
        spec.further_databases.push_back(database);
      if (keys.kind != Kind::map && keys.kind != Kind::null)
        throw Error("list its files under `fixtures:`");
    } catch (const Error& error) {
      throw Error("{}: databases: {}: {}", file_.where(name), name.text().substr(0, 100),
                  error.what());
    }
    if (keys.kind == Kind::null) return;
    const size_t first = spec.fixtures.size();
    for (const auto& [key, value] : keys.entries()) {
      if (!is_one_of(plain_key(key), {"fixtures", "fixture"})) refuse_key(file_, key, {"fixtures"});
      apply(key_of(key), value);
    }
    for (auto& fixture : std::span(spec.fixtures).subspan(first)) fixture.database = name.text();
  }

  void apply_one(const ConfigKey& key, const formats::YamlNode& node, const std::string& prefix) {
    try {
      if (node.kind > Kind::scalar) throw Error("expected one value; put it in quotes");
      key.set(config_, {prefix + std::string(node.text()), fs::path(file_.name()).parent_path(),
                        file_.where(node)});
    } catch (const Error& error) {
      throw Error("{}: {}: {}", file_.where(node), key.names().front(), error.what());
    }
  }

  const formats::YamlFile& file_;
  Config& config_;
};

}  // namespace

void apply_config_text(std::string text, const fs::path& path,
                       const std::vector<const ConfigKey*>& replaced, Config& config) {
  const formats::YamlFile file(std::move(text), path, config_limits);
  if (file.documents().empty()) return;
  if (file.documents().size() > 1) {
    throw Error("{}: a second document starts here; remove the --- above it",
                file.where(file.documents()[1]));
  }
  const formats::YamlNode& root = file.documents().front();
  if (root.kind != Kind::map)
    throw Error("{}: expected lines of `key: value`, with a plain space after the colon",
                file.where(root));
  ConfigReader reader(file, config);
  std::set<const ConfigKey*> seen;
  for (const auto& [name, value] : root.entries()) {
    const ConfigKey* key = plain_key(name) == databases_key ? nullptr : &reader.key_of(name);
    if (!seen.insert(key).second)
      throw Error("{}: '{}' is given twice; keep one", file.where(name), name.text());
    if (key == nullptr) {
      reader.add_databases(value);
    } else if (std::count(replaced.begin(), replaced.end(), key) == 0) {
      reader.apply(*key, value);
    }
  }
}

void apply_config_file(const fs::path& path, const std::vector<const ConfigKey*>& replaced,
                       Config& config) {
  apply_config_text(formats::read_yaml_text(path, "", config_limits), path, replaced, config);
}

}  // namespace mayfly::cli
