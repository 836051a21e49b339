#include "cli/config/config_keys.hpp"

#include <algorithm>
#include <limits>

#include "base/characters.hpp"
#include "base/strings.hpp"

namespace mayfly::cli {
namespace {

using Value = const ConfigValue&;
using Shape = ConfigKey::Shape;

const std::string& to_text(Value value) {
  if (value.text.empty()) throw Error("the value is empty; give one, or leave the option out");
  if (value.text.contains({"\0", 1})) throw Error("the value holds a NUL character");
  return value.text;
}

sandbox::Storage to_storage(Value value) {
  for (const sandbox::Storage storage :
       {sandbox::Storage::automatic, sandbox::Storage::tmpfs, sandbox::Storage::disk}) {
    if (to_lower(value.text) == sandbox::storage_name(storage)) return storage;
  }
  throw Error("'{}' is not tmpfs, disk or auto", value.text);
}

pool::IsolationMethod to_isolation(Value value) {
  using enum pool::IsolationMethod;
  for (const auto method : {automatic, recycle, clone}) {
    if (to_lower(value.text) == isolation_name(method)) return method;
  }
  throw Error("'{}' is not recycle, clone or auto", value.text);
}

int to_port(Value value) {
  const auto port = parse_number<std::uint16_t>(value.text);
  if (!port) throw Error("'{}' is not a port from 1 to 65535, or 0 for a free one", value.text);
  return *port;
}

std::uint64_t to_bytes(Value value) {
  const auto bytes = parse_bytes(value.text);
  if (!bytes) throw Error("'{}' is not a size such as 500MB or 2GB", value.text);
  return *bytes;
}

Seconds to_age(Value value) {
  if (to_lower(value.text) == "forever") return Seconds(std::numeric_limits<double>::infinity());
  const auto age = parse_duration(value.text);
  // A bare 7 could mean days as well as seconds.
  if (!age || parse_number<double>(value.text).value_or(0) != 0) {
    throw Error("'{}' is not an age such as 90s, 15m, 1h, 7d or forever", value.text);
  }
  return *age;
}

std::pair<std::string, std::string> to_assignment(Value value) {
  const size_t equals = to_text(value).find('=');
  const std::string name(trim(std::string_view(value.text).substr(0, equals)));
  if (equals == std::string::npos || name.empty())
    throw Error("'{}' is not NAME=VALUE", value.text);
  return {name, value.text.substr(equals + 1)};
}

void set_setting(Config& config, Value value) {
  const auto [typed, text] = to_assignment(value);
  const std::string name = replace_all(to_lower(typed), "-", "_");
  postgres::check_setting_name(name);
  config.sandbox.spec.settings[name] = text;
}

void set_variable(Config& config, Value value) {
  const auto [name, pattern] = to_assignment(value);
  static_cast<void>(postgres::Endpoint().expand(pattern));  // Throws for an unknown placeholder.
  config.sandbox.spec.extra_variables[name] = pattern;
}

void set_postgres(Config& config, Value value) {
  const bool is_version = to_text(value).find_first_not_of("0123456789.") == std::string::npos &&
                          !value.text.starts_with('.');
  if (is_version && value.text.contains(".")) {
    throw Error("give the major version alone: {}", split(value.text, '.').front());
  }
  config.sandbox.spec.postgres = is_version ? value.text : fs::absolute(value.path()).string();
}

}  // namespace

const std::string& to_name(Value value) {
  constexpr size_t longest = 63;
  if (to_text(value).size() > longest) {
    throw Error("PostgreSQL cuts names at {} bytes; choose a shorter one", longest);
  }
  return value.text;
}

bool to_switch(Value value) {
  const std::string word = to_lower(value.text);
  if (is_one_of(word, {"true", "yes", "on", "1"})) return true;
  if (is_one_of(word, {"false", "no", "off", "0"})) return false;
  throw Error("'{}' is neither true nor false", value.text);
}

fs::path ConfigValue::path() const {
  const auto home = inherited_variable("HOME");
  if (home && text.starts_with("~/")) return *home + text.substr(1);
  return base / to_text(*this);
}

fs::path ConfigValue::output_path() const {
  return text == "-" ? fs::path(text) : path();
}

std::vector<std::string> ConfigKey::names() const {
  const std::string plain = replace_all(flag, "-", "_");
  if (plural_key.empty()) return {plain};
  return {plural_key, plain};
}

const std::vector<ConfigKey>& config_keys() {
  static const std::vector<ConfigKey> keys{
      {"storage", "tmpfs|disk|auto",
       "Where the data lives. auto, the default, takes a tmpfs with room, else disk",
       [](Config& c, Value v) { c.sandbox.run.storage.storage = to_storage(v); }},
      {"tmpfs-dir", "DIR", "The tmpfs folder to use (default: found)",
       [](Config& c, Value v) { c.sandbox.run.storage.tmpfs_folder = v.path(); }},
      {"disk-dir", "DIR", "The disk folder to use (default: found)",
       [](Config& c, Value v) { c.sandbox.run.storage.disk_folder = v.path(); }},
      {"durable", "", "Keep fsync and full_page_writes on",
       [](Config& c, Value v) { c.sandbox.run.durable = to_switch(v); }},
      {"full-copy", "", "Restore every database file before the tests start, not at its first use",
       [](Config& c, Value v) { c.sandbox.run.full_copy = to_switch(v); }},
      {"fixture", "PATH", "A file or folder to load; repeats",
       [](Config& c, Value v) {
         c.sandbox.spec.fixtures.push_back(
             {.path = v.path(), .origin = v.origin, .folder = v.base});
       },
       Shape::list, "fixtures"},
      {"database", "NAME", "The tests' database (default: test)",
       [](Config& c, Value v) { c.sandbox.spec.database = to_name(v); }},
      {"isolation", "recycle|clone|auto",
       "How fresh databases are made. auto, the default, recycles where that is safe",
       [](Config& c, Value v) { c.sandbox.spec.isolation = to_isolation(v); }},
      {"gateway", "", "Serve named databases and resets that keep connections open",
       [](Config& c, Value v) { c.sandbox.run.gateway = to_switch(v); }},
      {"user", "NAME", "The tests' user (default: postgres)",
       [](Config& c, Value v) { c.sandbox.spec.user = to_name(v); }},
      {"connect-as", "ROLE",
       "Log the tests in as this role of the fixtures, so that row security applies",
       [](Config& c, Value v) { c.sandbox.run.connect_as = to_name(v); }},
      {"password", "TEXT", "The user's password (default: random for each run)",
       [](Config& c, Value v) { c.sandbox.run.password = to_text(v); }},
      {"no-superuser", "", "Make --user a plain owner of the database",
       [](Config& c, Value v) { c.sandbox.spec.superuser = !to_switch(v); }},
      {"pg", "VERSION|BINDIR", "The PostgreSQL to run (default: MAYFLY_PG, else the newest found)",
       set_postgres},
      {"extension", "NAME", "An extension that the PostgreSQL must have; repeats",
       [](Config& c, Value v) { c.extensions.push_back(to_name(v)); }, Shape::list, "extensions"},
      {"setting", "NAME=VALUE", "A server setting; repeats", set_setting, Shape::map, "settings",
       'c'},
      {"locale", "LOCALE", "The cluster's locale (default: C.UTF-8)",
       [](Config& c, Value v) { c.sandbox.spec.initdb.locale = to_text(v); }},
      {"initdb-arg", "ARG", "One more argument for initdb; repeats",
       [](Config& c, Value v) { c.sandbox.spec.initdb.arguments.push_back(to_text(v)); },
       Shape::list, "initdb_args"},
      {"port", "N", "The TCP port (default: a free one)",
       [](Config& c, Value v) { c.sandbox.run.network.port = to_port(v); }},
      {"listen", "ADDRESS", "The address to listen on (default: 127.0.0.1)",
       [](Config& c, Value v) {
         c.sandbox.run.network.listen = to_text(v);
         c.sandbox.run.network.socket_only = false;
       }},
      {"socket", "", "Use a Unix socket, and no TCP at all",
       [](Config& c, Value v) { c.sandbox.run.network.socket_only = to_switch(v); }},
      {"env", "NAME=TEMPLATE",
       "One more variable, with {url} {jdbc_url} {host} {port} {user} {password} {database}; "
       "repeats",
       set_variable, Shape::map},
      {"cache-dir", "DIR",
       "Where snapshots are kept (default: MAYFLY_CACHE_DIR, else ~/.cache/mayfly)",
       [](Config& c, Value v) { c.sandbox.run.cache.folder = v.path(); }},
      {"cache-limit", "SIZE", "The most that snapshots may take up (default: 2GB)",
       [](Config& c, Value v) { c.sandbox.run.cache.limit = to_bytes(v); }},
      {"cache-max-age", "AGE",
       "When to rebuild a snapshot that may hold the time it was made (default: 1h)",
       [](Config& c, Value v) { c.sandbox.run.cache.max_age = to_age(v); }},
      {"no-cache", "", "Run initdb and the fixtures every time",
       [](Config& c, Value v) { c.use_cache = !to_switch(v); }},
      {"keep-on-failure", "", "Keep a failed run's data, and say how to open it",
       [](Config& c, Value v) { c.sandbox.run.keep_on_failure = to_switch(v); }},
      {"log", "FILE|-", "Copy the server's log to this file, or to standard error",
       [](Config& c, Value v) { c.log = v.output_path(); }},
      {"json", "FILE", "Write timings and results as JSON",
       [](Config& c, Value v) { c.json = v.output_path(); }},
  };
  return keys;
}

}  // namespace mayfly::cli
