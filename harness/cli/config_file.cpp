#include "cli/config_file.hpp"

#include <algorithm>
#include <set>

#include "fixture/yaml.hpp"
#include "os/text.hpp"

namespace mayfly {
namespace {

using Kind = YamlNode::Kind;

class ConfigReader {
 public:
  ConfigReader(fs::path file, Config& config) : file_(std::move(file)), config_(config) {}

  [[nodiscard]] std::string origin(const YamlNode& node) const {
    return fmt::format("{}:{}", file_.string(), node.line);
  }

  [[nodiscard]] const ConfigKey& key_of(const YamlNode& name) const {
    std::vector<std::string> known;
    for (const auto& key : config_keys()) {
      const auto names = key.names();
      if (std::count(names.begin(), names.end(), name.text) != 0) return key;
      known.push_back(names.front());
    }
    throw Error("{}: unknown key '{}'; did you mean '{}'?", origin(name), name.text,
                nearest_word(to_lower(name.text), known));
  }

  void apply(const ConfigKey& key, const YamlNode& node) {
    if (node.kind == Kind::list && key.shape != ConfigKey::Shape::single) {
      for (const auto& item : node.items) apply_one(key, item, "");
    } else if (node.kind == Kind::map && key.shape == ConfigKey::Shape::map) {
      for (size_t i = 0; i < node.keys.size(); ++i) {
        apply_one(key, node.items[i], node.keys[i].text + "=");
      }
    } else if (node.kind != Kind::null) {
      apply_one(key, node, "");
    }
  }

 private:
  void apply_one(const ConfigKey& key, const YamlNode& node, const std::string& prefix) {
    if (key.flag == "fixture" && node.kind == Kind::map) {
      config_.sandbox.fixtures.push_back(read_step(node));
      return;
    }
    try {
      if (node.kind != Kind::scalar) throw Error("expected one value; put it in quotes");
      key.set(config_, {prefix + node.text, file_.parent_path(), origin(node)});
    } catch (const Error& error) {
      throw Error("{}: {}: {}", origin(node), key.names().front(), error.what());
    }
  }

  [[nodiscard]] FixtureSpec read_step(const YamlNode& node) const {
    if (node.keys.size() != 1 || node.keys[0].text != "sql" || node.items[0].kind != Kind::scalar) {
      throw Error("{}: a fixture is a path, or `sql:` with its text", origin(node));
    }
    return {.kind = FixtureSpec::Kind::sql, .sql = node.items[0].text, .origin = origin(node)};
  }

  fs::path file_;
  Config& config_;
};

}  // namespace

fs::path find_config_file() {
  for (const char* name : {"mayfly.yaml", "mayfly.yml"}) {
    if (access(name, F_OK) == 0) return name;
  }
  return {};
}

void apply_config_file(const fs::path& file, const std::vector<const ConfigKey*>& replaced,
                       Config& config) {
  const YamlNode root = read_yaml(file);
  if (root.kind == Kind::null) return;
  ConfigReader reader(file, config);
  if (root.kind != Kind::map)
    throw Error("{}: expected lines of `key: value`", reader.origin(root));
  std::set<const ConfigKey*> seen;
  for (size_t i = 0; i < root.keys.size(); ++i) {
    const ConfigKey& key = reader.key_of(root.keys[i]);
    if (!seen.insert(&key).second) {
      throw Error("{}: '{}' is given twice; keep one", reader.origin(root.keys[i]),
                  root.keys[i].text);
    }
    if (std::count(replaced.begin(), replaced.end(), &key) == 0) reader.apply(key, root.items[i]);
  }
}

}  // namespace mayfly
