#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cli/config/config.hpp"

namespace mayfly::cli {

/// One value, and where it was written.
struct ConfigValue {
  std::string text;
  fs::path base;  ///< What a relative path is relative to.
  std::string origin;

  [[nodiscard]] fs::path path() const;

  /// The same, but "-" stays as it is.
  [[nodiscard]] fs::path output_path() const;
};

/// true, yes, on and 1, or their opposites, in any case. Throws an Error for anything else.
bool to_switch(const ConfigValue& value);

/// The name of a database or a role. Throws an Error if PostgreSQL would cut it short.
const std::string& to_name(const ConfigValue& value);

/// A server option: both a flag and a key of mayfly.yaml.
struct ConfigKey {
  enum class Shape {
    single,
    list,  ///< The flag repeats; given at all, it replaces the file's list.
    map,   ///< The flag repeats as NAME=VALUE; it replaces the file's value for that name.
  };

  std::string flag;
  std::string value;  ///< As the help shows it; empty for a switch.
  std::string help;
  void (*set)(Config&, const ConfigValue&);
  Shape shape = Shape::single;
  std::string plural_key = {};  ///< The file's key, where that is not the flag with underscores.
  char letter = '\0';

  /// Its names in mayfly.yaml, the documented one first.
  [[nodiscard]] std::vector<std::string> names() const;
};

const std::vector<ConfigKey>& config_keys();

}  // namespace mayfly::cli
