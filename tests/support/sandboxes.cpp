#include "support/sandboxes.hpp"

#include "support/paths.hpp"

namespace mayfly::testing {

sandbox::SandboxOptions seeded_with(const std::string& sql) {
  return {.spec = {.postgres = inherited_variable("MAYFLY_PG").value_or(""),
                   .fixtures = {{.kind = fixture::FixtureSpec::Kind::sql,
                                 .sql = sql,
                                 .origin = "the test"}}},
          .run = {.cache = {.folder = shared_cache()}}};
}

std::string api_of(const sandbox::Sandbox& sandbox) {
  return sandbox.variables().at("MAYFLY_API");
}

}  // namespace mayfly::testing
