#include <algorithm>

#include "support/project.hpp"

namespace mayfly::testing {
namespace {

const std::vector<std::string> layers{"cli",     "bench",    "results", "sandbox",
                                      "fixture", "postgres", "os",      "integrations"};

/// Calls `check` with the layer, path and included name of each #include in the product.
template <typename Check>
void for_each_include(const Check& check) {
  for (const auto& layer : layers) {
    for (const auto& entry :
         fs::recursive_directory_iterator(source_folder() / "harness" / layer)) {
      const fs::path& file = entry.path();
      if (file.extension() != ".cpp" && file.extension() != ".hpp") continue;
      for (const auto& line : split(read_file(file), '\n')) {
        if (!line.starts_with("#include ")) continue;
        INFO(file.string(), ": ", line);
        check(layer, file, line.substr(9));
      }
    }
  }
}

TEST_CASE("includes point down the layers") {
  for_each_include([](const std::string& layer, const fs::path&, const std::string& name) {
    if (!name.starts_with('"')) return;
    const std::string used = split(name.substr(1), '/').front();
    CHECK(std::find(std::find(layers.begin(), layers.end(), layer), layers.end(), used) !=
          layers.end());
    if (layer == "results" && used != layer) {
      CHECK((name == "\"os/error.hpp\"" || name == "\"os/text.hpp\""));
    }
  });
}

TEST_CASE("no header includes a heavy library") {
  for_each_include([](const std::string&, const fs::path& file, const std::string& name) {
    if (file.extension() != ".hpp") return;
    for (const char* heavy : {"<boost/", "<yaml-cpp/", "<nlohmann/json.hpp", "<libpq"}) {
      CHECK_FALSE(name.starts_with(heavy));
    }
  });
}

}  // namespace
}  // namespace mayfly::testing
