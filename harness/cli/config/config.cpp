#include "cli/config/config.hpp"

#include <algorithm>

#include "cli/config/config_file.hpp"
#include "cli/config/config_keys.hpp"
#include "cli/output/console.hpp"

namespace mayfly::cli {
namespace {

void check(const sandbox::SandboxOptions& options) {
  if (!options.spec.superuser && options.spec.user == postgres::superuser_name) {
    throw Error("postgres is always a superuser; give --no-superuser another --user");
  }
  if (options.spec.database == "template0") {
    throw Error("template0 takes no connections; choose another --database");
  }
  for (const auto& name : options.spec.further_databases) {
    if (name == options.spec.database || name == "template0") {
      throw Error("databases: {} is {}; choose another name", name,
                  name == "template0" ? "closed to connections"
                                      : "the main database, whose fixtures go under `fixtures:`");
    }
  }
  if (options.spec.user.starts_with("pg_") || options.spec.user == "public" ||
      options.spec.user == "none") {
    throw Error("PostgreSQL reserves the name {}; choose another --user", options.spec.user);
  }
}

}  // namespace

struct ConfigFlags::Given {
  fs::path file;
  std::vector<std::pair<const ConfigKey*, ConfigValue>> values;
};

ConfigFlags::ConfigFlags() : given_(std::make_shared<Given>()) {}

std::vector<Option> ConfigFlags::options() const {
  std::vector<Option> options{{"config", "FILE", "The file of options (default: ./mayfly.yaml)",
                               [given = given_](const std::string& text) {
                                 given->file = ConfigValue{.text = text}.path();
                               }}};
  for (const auto& key : config_keys()) {
    const auto collect = [given = given_, &key](const std::string& text) {
      const ConfigValue value{.text = text, .origin = "--" + key.flag};
      Config trial;
      key.set(trial, value);
      given->values.emplace_back(&key, value);
    };
    options.push_back({key.flag, key.value, key.help, collect, key.letter});
  }
  return options;
}

std::vector<Option> ConfigFlags::options(const std::vector<std::string>& names) const {
  std::vector<Option> chosen = options();
  std::erase_if(chosen, [&](const Option& option) {
    return option.name != "config" && std::count(names.begin(), names.end(), option.name) == 0;
  });
  return chosen;
}

Config ConfigFlags::resolve() const {
  Config config;
  config.sandbox.run.notify = print_message;
  config.sandbox.run.cache.folder = snapshot::default_cache_folder();
  config.sandbox.spec.postgres = inherited_variable("MAYFLY_PG").value_or("");

  std::vector<const ConfigKey*> replaced;
  for (const auto& [key, value] : given_->values) {
    if (key->shape == ConfigKey::Shape::list) replaced.push_back(key);
  }
  const fs::path file = given_->file.empty() ? find_config_file() : given_->file;
  if (!file.empty()) apply_config_file(file, replaced, config);
  for (const auto& [key, value] : given_->values) key->set(config, value);

  if (!config.use_cache) config.sandbox.run.cache.folder.clear();
  check(config.sandbox);
  return config;
}

}  // namespace mayfly::cli
