#pragma once

#include "snapshot/cache.hpp"
#include "support/project.hpp"

namespace mayfly::testing {

/// A cache of its own, which starts with initdb's snapshot to save the test that time.
struct Cached : Project {
  Cached() {
    static const TempFolder warm;
    if (list_names(warm.path()).empty())
      REQUIRE(mayfly({"run", "--cache-dir", warm.path(), "--database", "warm", "true"}).status ==
              0);
    fs::copy(warm.path(), cache);
  }

  /// The cache's part in a run, then what `table t` printed. The messages go to `said`.
  std::string start(std::vector<std::string> options = {}) {
    options.insert(options.begin(), {"run", "--json", "r.json"});
    options.insert(options.end(), {"psql", "-XAtc", "table t"});
    const Outcome outcome = mayfly(options);
    said = outcome.errors;
    REQUIRE_MESSAGE(outcome.status == 0, said);
    return json("r.json", "/cache") + " " + std::string(trim(outcome.output));
  }

  /// Keeps the file's size and time.
  void alter(const std::string& name, std::string_view from, std::string_view to) const {
    const auto time = fs::last_write_time(path() / name);
    fs::last_write_time(write(name, replace_all(read_file(path() / name), from, to)), time);
  }

  [[nodiscard]] size_t snapshots() const { return snapshot::Cache({cache}).entries().size(); }

  fs::path cache = use_own_cache();
  std::string said;
};

}  // namespace mayfly::testing
