#include "builder/recipe.hpp"

#include "base/strings.hpp"
#include "fixture/plan.hpp"

namespace mayfly::builder {
namespace {

/// Raise it when a change to mayfly changes what the same inputs give.
constexpr std::string_view builder_version = "9";

template <typename Pairs>
std::string framed(const Pairs& pairs) {
  std::string text;
  for (const auto& [name, value] : pairs) text += name + '\0' + value + '\0';
  return text;
}

}  // namespace

Recipe make_recipe(const SnapshotSpec& spec, const snapshot::CacheOptions& cache) {
  const auto digests = std::make_shared<const DigestMemory>(
      spec.fixtures.empty() ? fs::path() : snapshot::digest_table(cache));
  fixture::Plan plan = fixture::plan_fixtures(spec.fixtures, *digests);
  Recipe recipe{.installation = postgres::find_installation(spec.postgres),
                .spec = spec,
                .steps = std::move(plan.steps),
                .skipped = std::move(plan.skipped),
                .digests = digests};
  Hasher hasher;
  const auto add = [&](const char* name, std::string_view value) {
    hasher.add_field(name, value);
    recipe.options.emplace_back(name, value);
  };
  add("mayfly", builder_version);
  add("PostgreSQL or the C library", recipe.installation.fingerprint());
  add("the locale", spec.initdb.locale);
  add("initdb's arguments", join(spec.initdb.arguments, {"\0", 1}));
  recipe.cluster_key = hasher.digest().hex();

  add("the database's name", spec.database);
  add("the further databases", join(spec.further_databases, {"\0", 1}));
  add("--isolation", pool::isolation_name(spec.isolation));
  add("the user", spec.user + (spec.superuser ? "+" : "-"));
  add("the settings", framed(spec.settings));
  recipe.keys.push_back(hasher.digest().hex());

  if (!recipe.steps.empty())
    add("the installed extensions", recipe.installation.extension_fingerprint());
  bool runs_programs = false;
  for (const auto& step : recipe.steps) {
    const bool may_run = step.kind == fixture::Step::Kind::command || !step.spec->inputs.empty();
    if (may_run && !std::exchange(runs_programs, true)) add("--env", framed(spec.extra_variables));
    hasher.add_bytes({reinterpret_cast<const char*>(&step.digest), sizeof step.digest});
    recipe.keys.push_back(hasher.digest().hex());
  }
  return recipe;
}

}  // namespace mayfly::builder
