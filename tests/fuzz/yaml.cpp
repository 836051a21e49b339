#include <algorithm>
#include <nlohmann/json.hpp>

#include "cli/config/config_file.hpp"
#include "fixture/rows/yaml_value.hpp"
#include "fuzz.hpp"

namespace mayfly {

void fuzz(std::string_view input) {
  const InputFile file(input);
  const formats::YamlLimits limits{.bytes = 1 << 20, .repeats = 1 << 20};
  const std::string text = formats::read_yaml_text(file.path(), "", limits);
  // glibc takes code points past U+10FFFF for UTF-8. PostgreSQL refuses them, as JSON's parser
  // does.
  if (std::ranges::any_of(text, [](unsigned char c) { return c >= 0xF4; })) return;
  fixture::refuse_template(text, "f");
  const formats::YamlFile yaml(text, "f", limits);
  for (const auto& document : yaml.documents()) {
    if (document.kind == formats::YamlNode::Kind::scalar) continue;
    // JSON's parser refuses a number past a double's range; PostgreSQL does not.
    try {
      require(
          !nlohmann::json::parse(fixture::structured_value(document, fixture::Column::Kind::json))
               .is_primitive());
    } catch (const nlohmann::json::out_of_range&) {
      continue;
    }
    for (const auto kind : {fixture::Column::Kind::array, fixture::Column::Kind::json_array,
                            fixture::Column::Kind::pairs})
      fixture::structured_value(document, kind);
  }
  cli::Config config;
  cli::apply_config_file(file.path(), {}, config);
}

}  // namespace mayfly
