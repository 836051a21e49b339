#pragma once

#include "fixture/spec.hpp"
#include "fixture/yaml.hpp"

namespace mayfly {

/// A key of mayfly.yaml as it is documented: in lower case, with underscores for dashes.
std::string plain_key(const YamlNode& key);

/// Throws an Error that names the line and the nearest of `known`.
[[noreturn]] void refuse_key(const YamlFile& file, const YamlNode& key,
                             const std::vector<std::string>& known);

/// An entry of `fixtures:` that has keys. Throws an Error that names the line.
FixtureSpec read_fixture(const YamlFile& file, const YamlNode& entry);

}  // namespace mayfly
