#include "sandbox/recipe.hpp"

namespace mayfly {
namespace {

/// Raise it when a change to mayfly changes what the same inputs give.
constexpr std::string_view builder_version = "1";

}  // namespace

Recipe make_recipe(const SandboxOptions& options) {
  Recipe recipe{.installation = find_installation(options.postgres),
                .steps = plan_fixtures(options.fixtures)};
  Hasher hasher;
  hasher.add_field("builder", builder_version)
      .add_field("installation", recipe.installation.fingerprint())
      .add_field("locale", options.initdb.locale);
  for (const auto& argument : options.initdb.arguments) hasher.add_field("initdb", argument);
  recipe.cluster_key = hasher.digest().hex();

  hasher.add_field("database", options.database)
      .add_field("user", options.user)
      .add_field("superuser", options.superuser ? "yes" : "no");
  for (const auto& [name, value] : options.settings) hasher.add_field("setting " + name, value);
  recipe.keys.push_back(hasher.digest().hex());

  if (!recipe.steps.empty()) {
    hasher.add_field("extensions", recipe.installation.extension_fingerprint());
  }
  for (const auto& step : recipe.steps) {
    recipe.keys.push_back(hasher.add_field("step", step.digest.hex()).digest().hex());
  }
  return recipe;
}

}  // namespace mayfly
