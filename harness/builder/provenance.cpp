#include "builder/provenance.hpp"

#include <set>

#include "base/strings.hpp"
#include "builder/reads.hpp"
#include "builder/variables.hpp"

namespace mayfly::builder {
namespace {

using snapshot::Ingredient;

std::vector<Ingredient> ingredients(const Recipe& recipe, size_t count) {
  std::vector<Ingredient> parts;
  parts.reserve(recipe.options.size() + count);
  for (const auto& [name, value] : recipe.options) {
    parts.push_back({Ingredient::Kind::option, 0, digest_of(value), name});
  }
  for (size_t i = 0; i < count; ++i) {
    const fixture::Step& step = recipe.steps[i];
    for (const auto* inputs : {&step.files, &step.declared}) {
      for (const auto& input : *inputs) {
        if (input.path != step.label)
          parts.push_back({Ingredient::Kind::file, i, input.digest, input.path});
      }
    }
    parts.push_back({Ingredient::Kind::step, i, step.digest, step.label});
  }
  return parts;
}

/// "db/migrations (285 files), seed.sql".
std::string summary(const Recipe& recipe, size_t count) {
  std::vector<std::string> entries;
  for (size_t first = 0, end = 0; first < count; first = end) {
    const fixture::Step& step = recipe.steps[first];
    size_t files = 0;
    for (; end < count && recipe.steps[end].spec == step.spec; ++end)
      files += recipe.steps[end].files.size();
    entries.push_back(files > 1 ? fmt::format("{} ({} files)", step.spec->path.string(), files)
                                : step.label);
  }
  return fmt::format("PostgreSQL {}, database {}{}{}", recipe.installation.major,
                     recipe.spec.database, entries.empty() ? "" : ": ", join(entries, ", "));
}

std::string project_of(const Recipe& recipe) {
  if (recipe.steps.empty()) return "";
  const fixture::FixtureSpec& first = *recipe.steps.front().spec;
  // Outside a configuration file, only its first fixture tells one set from another.
  const std::string name = first.origin.starts_with("--")
                               ? first.path.string()
                               : first.origin.substr(0, first.origin.rfind(':'));
  std::error_code gone;
  return (fs::current_path(gone) / name).lexically_normal();
}

}  // namespace

void record_stage(snapshot::Provenance& provenance, const Recipe& recipe, const Stage& stage,
                  Sightings seen) {
  std::ranges::move(seen.reads, std::back_inserter(provenance.reads));
  provenance.is_complete &= !seen.unknown && seen.changed.empty();
  if (seen.clock_step && !provenance.clock)
    provenance.clock = {stage.started, *seen.clock_step, recipe.steps[*seen.clock_step].label};
  provenance.summary = summary(recipe, stage.end);
  provenance.made_at = stage.started;
  provenance.project = project_of(recipe);
  provenance.ingredients = ingredients(recipe, stage.end);
}

std::optional<Change> changed_path(const snapshot::Provenance& provenance, const Recipe& recipe) {
  for (const auto& recorded : provenance.reads) {
    if (auto text = changed_read(recorded, recipe)) return Change{std::move(*text), recorded.step};
  }
  return std::nullopt;
}

std::optional<Change> changed_environment(const snapshot::Provenance& provenance,
                                          const Recipe& recipe) {
  for (const auto& recorded : provenance.reads) {
    const fixture::Step& step = recipe.steps.at(recorded.step);
    if (step.kind != fixture::Step::Kind::command) continue;
    snapshot::StepReads place = place_of(step, recorded.step);
    place.named_variables = recorded.named_variables;
    const auto name =
        changed_variable(recorded.variables, counted_variables(*step.spec, recipe.spec, place));
    if (!name) continue;
    return Change{fmt::format("the variable {} changed{}", *name,
                              step.spec->environment
                                  ? ""
                                  : " (list those that matter under the step's `environment:`)"),
                  recorded.step};
  }
  return std::nullopt;
}

std::optional<Change> staleness(const snapshot::Provenance& provenance, const Recipe& recipe,
                                Seconds max_age) {
  if (auto change = changed_path(provenance, recipe)) return change;
  return expiry(provenance, max_age, std::chrono::system_clock::now());
}

std::optional<Change> expiry(const snapshot::Provenance& provenance, Seconds max_age,
                             snapshot::Time now) {
  using std::chrono::days;
  const auto& read = provenance.clock;
  if (!read) return std::nullopt;
  const bool is_other_day = max_age < days(1) && floor<days>(read->at) != floor<days>(now);
  if (std::chrono::abs(Seconds(now - read->at)) < max_age && !is_other_day) return std::nullopt;
  return Change{
      fmt::format("{} may store the present time, and the snapshot is {} (see --cache-max-age)",
                  read->label, is_other_day ? "from another day" : "too old"),
      read->step};
}

bool is_of_same_project(const snapshot::Provenance& provenance, const Recipe& recipe) {
  return !recipe.steps.empty() && provenance.project == project_of(recipe);
}

Change difference(const snapshot::Provenance& provenance, const Recipe& recipe) {
  const auto& before = provenance.ingredients;
  const auto after = ingredients(recipe, recipe.steps.size());
  const auto [old_part, new_part] =
      std::mismatch(before.begin(), before.end(), after.begin(), after.end(),
                    [](const Ingredient& a, const Ingredient& b) { return a.digest == b.digest; });
  Change change{.step = new_part == after.end() ? recipe.steps.size() : new_part->step};

  std::multimap<std::string, Ingredient> left;
  for (const auto& part : before) left.emplace(part.label, part);
  std::set<std::string> labels;
  for (const auto& part : after) labels.insert(part.label);
  std::vector<std::string> changes;
  // A step whose files explain its change needs no mention of its own.
  std::set<size_t> explained;
  for (const auto& part : before) {
    if (labels.contains(part.label)) continue;
    changes.push_back(part.label + " is gone");
    if (part.kind == Ingredient::Kind::file) explained.insert(part.step);
  }
  const auto gone = static_cast<long>(changes.size());
  for (const auto& part : after) {
    const auto old = left.lower_bound(part.label);
    const bool is_new = old == left.end() || old->first != part.label;
    if ((is_new || old->second.digest != part.digest) &&
        (part.kind != Ingredient::Kind::step || !explained.contains(part.step))) {
      changes.push_back(part.label + (is_new ? " is new" : " changed"));
      if (part.kind == Ingredient::Kind::file) explained.insert(part.step);
    }
    if (!is_new) left.erase(old);
  }
  std::rotate(changes.begin(), changes.begin() + gone, changes.end());
  constexpr size_t most_named = 3;
  if (changes.size() > most_named) {
    changes[most_named] = fmt::format("and {} more", changes.size() - most_named);
    changes.resize(most_named + 1);
  }
  change.text = changes.empty() ? "the order of the steps changed" : join(changes, ", ");
  return change;
}

snapshot::Provenance cluster_provenance(const Recipe& recipe) {
  return {.summary = fmt::format("PostgreSQL {}, initdb, locale {}", recipe.installation.major,
                                 recipe.spec.initdb.locale),
          .made_at = std::chrono::system_clock::now()};
}

}  // namespace mayfly::builder
