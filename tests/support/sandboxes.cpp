#include "support/sandboxes.hpp"

#include "support/paths.hpp"

namespace mayfly::testing {

SandboxOptions seeded_with(const std::string& sql) {
  return {.postgres = inherited_variable("MAYFLY_PG").value_or(""),
          .fixtures = {{.kind = FixtureSpec::Kind::sql, .sql = sql, .origin = "the test"}},
          .cache = {.folder = shared_cache()}};
}

std::string api_of(const Sandbox& sandbox) {
  return sandbox.variables().at("MAYFLY_API");
}

}  // namespace mayfly::testing
