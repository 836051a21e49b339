#include "cli/config/config.hpp"

#include <algorithm>

#include "base/strings.hpp"
#include "cli/config/config_file.hpp"
#include "cli/config/config_keys.hpp"
#include "cli/output/console.hpp"
#include "formats/pairs.hpp"
#include "postgres/access.hpp"
#include "service/project.hpp"

namespace mayfly::cli {

/// One use of a flag.
struct GivenFlag {
  std::string flag;
  ConfigValue value;
};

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
  std::vector<std::string> all = options.spec.further_databases;
  all.push_back(options.spec.database);
  for (const auto& name : all) {
    for (const auto& other : all) {
      if (!name.starts_with(other + "__")) continue;
      throw Error("databases: {} would also be a named database of {}; rename one of them", name,
                  other);
    }
  }
  if (options.spec.user.starts_with("pg_") || options.spec.user == "public" ||
      options.spec.user == "none") {
    throw Error("PostgreSQL reserves the name {}; choose another --user", options.spec.user);
  }
}

/// The flags that say where options come from. They are no keys of mayfly.yaml.
constexpr const char* file_flag = "config";
constexpr const char* before_flag = "config-before";
constexpr const char* after_flag = "config-after";

const ConfigKey* key_of_flag(const std::string& flag) {
  const auto found = std::ranges::find(config_keys(), flag, &ConfigKey::flag);
  return found == config_keys().end() ? nullptr : &*found;
}

void apply_texts(const std::vector<GivenFlag>& flags, const std::string& wanted, Config& config) {
  for (const auto& [flag, value] : flags) {
    if (flag == wanted) apply_config_text(value.text, value.base / value.origin, {}, config);
  }
}

/// The inner run would wait for the snapshot that the outer one is building, or build it again
/// without end.
void refuse_own_step(const Config& config) {
  const auto& fixtures = config.sandbox.spec.fixtures;
  if (!inherited_variable(postgres::seeding_variable) ||
      std::ranges::count(fixtures, fixture::FixtureSpec::Kind::command,
                         &fixture::FixtureSpec::kind) == 0) {
    return;
  }
  throw Error(
      "a `command:` step runs mayfly on {} again; the step's variables already point at the server "
      "that is being seeded, so run its program directly, or name another file with --config",
      config.file.string());
}

}  // namespace

struct ConfigFlags::Given {
  std::vector<GivenFlag> flags;
  fs::path folder;  ///< Where the flags were given; empty for the working directory.
  std::string default_postgres = inherited_variable("MAYFLY_PG").value_or("");
};

ConfigFlags::ConfigFlags() : given_(std::make_shared<Given>()) {}

std::vector<Option> ConfigFlags::options() const {
  const auto collector = [this](const std::string& flag) {
    return [given = given_, flag](const std::string& text) {
      const ConfigValue value{.text = text, .origin = "--" + flag};
      Config trial;
      if (const ConfigKey* key = key_of_flag(flag)) key->set(trial, value);
      if (flag == file_flag) trial.file = value.path();
      given->flags.push_back({flag, value});
    };
  };
  std::vector<Option> options{
      {file_flag, "FILE", "The file of options (default: mayfly.yaml, here or above)",
       collector(file_flag)},
      {before_flag, "YAML", "More of mayfly.yaml, read before the file; repeats",
       collector(before_flag)},
      {after_flag, "YAML", "More of mayfly.yaml, read after the file; repeats",
       collector(after_flag)}};
  for (const auto& key : config_keys())
    options.push_back({key.flag, key.value, key.help, collector(key.flag), key.letter});
  return options;
}

std::vector<Option> ConfigFlags::options(const std::vector<std::string>& names) const {
  std::vector<Option> chosen = options();
  std::erase_if(chosen, [&](const Option& option) {
    return option.name != file_flag && std::count(names.begin(), names.end(), option.name) == 0;
  });
  return chosen;
}

Config ConfigFlags::read() const {
  Config config;
  config.sandbox.run.notify = print_message;
  config.sandbox.run.cache.folder = snapshot::default_cache_folder();
  config.sandbox.spec.postgres = given_->default_postgres;

  std::vector<const ConfigKey*> replaced;
  for (const auto& [flag, value] : given_->flags) {
    const ConfigKey* key = key_of_flag(flag);
    if (key != nullptr && key->shape == ConfigKey::Shape::list) replaced.push_back(key);
    if (flag == file_flag) config.file = value.path();
  }
  const bool is_found = config.file.empty();
  if (is_found) config.file = service::find_project(print_message, given_->folder).config;
  apply_texts(given_->flags, before_flag, config);
  if (!config.file.empty()) apply_config_file(config.file, replaced, config);
  if (is_found && !config.file.empty()) refuse_own_step(config);
  apply_texts(given_->flags, after_flag, config);
  for (const auto& [flag, value] : given_->flags) {
    if (const ConfigKey* key = key_of_flag(flag)) key->set(config, value);
  }

  if (!config.use_cache) config.sandbox.run.cache.folder.clear();
  check(config.sandbox);
  config.wanted_postgres = config.sandbox.spec.postgres;
  return config;
}

Config ConfigFlags::resolve() const {
  Config config = read();
  if (!config.extensions.empty())
    config.sandbox.spec.postgres =
        postgres::find_installation(config.wanted_postgres, config.extensions).bin;
  return config;
}

std::string ConfigFlags::pack() const {
  std::vector<std::string> lines{formats::pack_pairs(
      {{"folder", working_directory()}, {"postgres", given_->default_postgres}})};
  for (const auto& [flag, value] : given_->flags)
    lines.push_back(formats::pack_pairs({{flag, value.text}}));
  return join(lines, "\n");
}

ConfigFlags ConfigFlags::unpack(const std::string& text) {
  const auto lines = split(text, '\n');
  Environment context = formats::unpack_pairs(lines.front());
  ConfigFlags unpacked;
  Given& given = *unpacked.given_;
  given.folder = context["folder"];
  given.default_postgres = context["postgres"];
  for (const auto& line : std::span(lines).subspan(1)) {
    for (const auto& [flag, value] : formats::unpack_pairs(line))
      given.flags.push_back({flag, {value, given.folder, "--" + flag}});
  }
  return unpacked;
}

ConfigFlags ConfigFlags::over(const ConfigFlags& earlier) const {
  ConfigFlags both;
  Given& given = *both.given_ = *earlier.given_;
  std::erase_if(given.flags, [&](const GivenFlag& old) {
    const ConfigKey* key = key_of_flag(old.flag);
    return (key == nullptr || key->shape != ConfigKey::Shape::map) &&
           std::ranges::count(given_->flags, old.flag, &GivenFlag::flag) != 0;
  });
  given.flags.insert(given.flags.end(), given_->flags.begin(), given_->flags.end());
  if (!given_->default_postgres.empty()) given.default_postgres = given_->default_postgres;
  return both;
}

}  // namespace mayfly::cli
