#include "builder/notices.hpp"

#include <algorithm>

#include "base/strings.hpp"
#include "fixture/migrations/runner.hpp"
#include "fixture/sql/facts.hpp"

namespace mayfly::builder {

void name_skipped_files(const Recipe& recipe, const Notify& notify) {
  constexpr size_t most_named = 5;
  std::vector<std::string> names;
  for (const auto& skipped : recipe.skipped) {
    if (skipped.surprising) names.push_back(fmt::format("{} ({})", skipped.path, skipped.reason));
  }
  if (names.empty()) return;
  if (names.size() > most_named) {
    names[most_named] =
        fmt::format("and {} more, which `mayfly fixtures` lists", names.size() - most_named);
    names.resize(most_named + 1);
  }
  notify(
      fmt::format("skipping {}; load such a file in a step of its own, or name it under `exclude:`",
                  join(names, ", ")));
}

void name_surprises(const Recipe& recipe, size_t done, const Notify& notify) {
  for (const fixture::Step& step : std::span(recipe.steps).subspan(done)) {
    if (fixture::is_migration(step)) continue;
    const fixture::StepFacts& facts = fixture::facts_of(step);
    if (facts.is_blank && step.label == step.spec->path) notify(step.label + " has no SQL in it");
    const std::string& own =
        step.spec->database.empty() ? recipe.spec.database : step.spec->database;
    std::set<std::string> others = facts.connects_to;
    // pg_dumpall visits these whether or not they hold anything.
    others.erase("template1");
    others.erase("postgres");
    for (const auto& name : recipe.spec.further_databases) others.erase(name);
    if (others.empty() || facts.connects_to.contains(own)) continue;
    notify(fmt::format(
        "{} connects to the database {}, and the tests get {}; if they need that one, pass "
        "--database {}",
        step.label, *others.begin(), own, shell_quote(*others.begin())));
  }
}

void name_obstacle(const Sightings& seen, const Recipe& recipe, const Notify& notify) {
  if (seen.unknown) {
    const fixture::Step& step = recipe.steps[seen.unknown->first];
    const bool is_command = step.kind == fixture::Step::Kind::command;
    const std::string place =
        is_command || fixture::is_migration(step) ? "" : fixture::facts_of(step).unknowable;
    notify(fmt::format("{}, so it runs every time; to cache it, list what it reads under `inputs:`",
                       !place.empty()
                           ? place
                           : fmt::format("{}: {}", is_command ? step.spec->origin : step.label,
                                         seen.unknown->second)));
  } else if (!seen.changed.empty()) {
    notify(fmt::format("not caching, as {} changed while the fixtures were loaded", seen.changed));
  }
}

void check_not_empty(const snapshot::Seeded& seeded, const SnapshotSpec& spec,
                     const Notify& notify) {
  if (!seeded.left_empty) return;
  if (const std::string& other = *seeded.left_empty; !other.empty()) {
    throw Error(
        "the fixtures filled the database {} and left the tests' database, {}, empty; pass "
        "--database {}",
        other, spec.database, shell_quote(other));
  }
  const auto is_inline = [](const auto& fixture) {
    return fixture.kind == fixture::FixtureSpec::Kind::sql;
  };
  if (!std::ranges::all_of(spec.fixtures, is_inline))
    notify(fmt::format("the fixtures left the database {} empty", spec.database));
}

}  // namespace mayfly::builder
