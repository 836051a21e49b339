#include "sandbox/recipe.hpp"

#include "os/text.hpp"

namespace mayfly {
namespace {

/// Raise it when a change to mayfly changes what the same inputs give.
constexpr std::string_view builder_version = "5";

template <typename Pairs>
std::string framed(const Pairs& pairs) {
  std::string text;
  for (const auto& [name, value] : pairs) text += name + '\0' + value + '\0';
  return text;
}

}  // namespace

Recipe make_recipe(const SandboxOptions& options) {
  Plan plan = plan_fixtures(options.fixtures);
  Recipe recipe{.installation = find_installation(options.postgres),
                .database = options.database,
                .steps = std::move(plan.steps),
                .skipped = std::move(plan.skipped)};
  Hasher hasher;
  const auto add = [&](const char* name, std::string_view value) {
    hasher.add_field(name, value);
    recipe.options.emplace_back(name, value);
  };
  add("mayfly", builder_version);
  add("PostgreSQL or the C library", recipe.installation.fingerprint());
  add("the locale", options.initdb.locale);
  add("initdb's arguments", join(options.initdb.arguments, {"\0", 1}));
  recipe.cluster_key = hasher.digest().hex();

  add("the database's name", options.database);
  add("the user", options.user + (options.superuser ? "+" : "-"));
  add("the settings", framed(options.settings));
  recipe.keys.push_back(hasher.digest().hex());

  if (!recipe.steps.empty())
    add("the installed extensions", recipe.installation.extension_fingerprint());
  bool runs_programs = false;
  for (const auto& step : recipe.steps) {
    if (!step.spec->inputs.empty() && !std::exchange(runs_programs, true))
      add("--env", framed(options.extra_variables));
    hasher.add_bytes({reinterpret_cast<const char*>(&step.digest), sizeof step.digest});
    recipe.keys.push_back(hasher.digest().hex());
  }
  return recipe;
}

}  // namespace mayfly
