#pragma once

#include "fixture/step/spec.hpp"
#include "formats/yaml.hpp"

namespace mayfly::cli {

/// A key of mayfly.yaml as it is documented: in lower case, with underscores for dashes.
std::string plain_key(const formats::YamlNode& key);

/// Throws an Error that names the line and the nearest of `known`.
[[noreturn]] void refuse_key(const formats::YamlFile& file, const formats::YamlNode& key,
                             const std::vector<std::string>& known);

/// An entry of `fixtures:` that has keys. Throws an Error that names the line.
fixture::FixtureSpec read_fixture(const formats::YamlFile& file, const formats::YamlNode& entry);

}  // namespace mayfly::cli
