#include <algorithm>

#include "support/project.hpp"

namespace mayfly::testing {
namespace {

/// Every folder of C++ in harness/. A file may include from its own folder and from later ones.
const std::vector<std::string> layers{"cli/commands",
                                      "cli/config",
                                      "cli/parser",
                                      "cli/output",
                                      "bench",
                                      "results/report",
                                      "results/json",
                                      "results/render",
                                      "results",
                                      "install",
                                      "service",
                                      "sandbox",
                                      "gateway",
                                      "builder",
                                      "pool",
                                      "snapshot",
                                      "fixture",
                                      "fixture/migrations",
                                      "fixture/rows",
                                      "fixture/sql",
                                      "fixture/step",
                                      "postgres",
                                      "probe",
                                      "probe/libraries",
                                      "formats",
                                      "os/process",
                                      "os",
                                      "base",
                                      "integrations/cpp/mayfly"};

/// Calls `check` with the folder, path and included name of each #include in the product.
template <typename Check>
void for_each_include(const Check& check) {
  const fs::path root = source_folder() / "harness";
  for (const auto& entry : fs::recursive_directory_iterator(root)) {
    const fs::path& file = entry.path();
    const std::string folder = file.lexically_relative(root).parent_path();
    if (file.extension() != ".cpp" && file.extension() != ".hpp") continue;
    if (folder.empty() || folder.starts_with("integrations")) continue;
    for (const auto& line : split(read_file(file), '\n')) {
      if (!line.starts_with("#include ")) continue;
      INFO(file.string(), ": ", line);
      check(folder, file, line.substr(9));
    }
  }
}

TEST_CASE("includes point down the layers") {
  for_each_include([](const std::string& folder, const fs::path&, const std::string& name) {
    const auto own = std::find(layers.begin(), layers.end(), folder);
    REQUIRE(own != layers.end());
    if (!name.starts_with('"')) return;
    const std::string used = fs::path(name.substr(1)).parent_path();
    CHECK(std::find(own, layers.end(), used) != layers.end());
    // results/ is pure: it touches no file and starts no process.
    if (folder.starts_with("results"))
      CHECK((used.starts_with("results") || used == "base" || name == "\"formats/json.hpp\""));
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
