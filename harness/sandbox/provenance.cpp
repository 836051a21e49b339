#include "sandbox/provenance.hpp"

#include <set>

#include "fixture/facts.hpp"
#include "fixture/load.hpp"
#include "os/text.hpp"

namespace mayfly {
namespace {

using Notes = Snapshot::Notes;

constexpr const char* made_from_note = "made from";
constexpr const char* made_at_note = "made at";
constexpr const char* project_note = "project";
constexpr const char* ingredients_note = "ingredients";
constexpr const char* includes_note = "includes";
constexpr const char* names_clock_note = "clock named";
constexpr const char* read_at_note = "clock read at";
constexpr const char* read_by_note = "clock read by";
constexpr const char* read_in_note = "clock read in step";

std::string to_text(Time time) {
  return std::to_string(std::chrono::system_clock::to_time_t(time));
}

std::optional<Time> to_time(const std::string& text) {
  const auto seconds = parse_number<std::uint32_t>(text);
  return seconds ? std::optional(std::chrono::system_clock::from_time_t(*seconds)) : std::nullopt;
}

/// One entry of a note that is a list.
struct Part {
  enum class Kind : char { option = 'o', step = 's', file = 'f' };
  Kind kind;
  size_t step;
  std::string digest;
  std::string label;
};

std::string pack(const std::vector<Part>& parts) {
  std::string text;
  for (const auto& part : parts) {
    text += fmt::format("{} {} {} {}", static_cast<char>(part.kind), part.step, part.digest,
                        part.label) +
            '\0';
  }
  return text;
}

std::vector<Part> unpack(const std::string& text) {
  std::vector<Part> parts;
  for (const auto& line : split(text, '\0')) {
    const auto words = split(line, ' ');
    if (words.size() < 4 || words[0].empty()) continue;
    parts.push_back({static_cast<Part::Kind>(words[0][0]),
                     parse_number<size_t>(words[1]).value_or(0), words[2],
                     join({words.begin() + 3, words.end()}, " ")});
  }
  return parts;
}

std::vector<Part> ingredients(const Recipe& recipe, size_t count) {
  std::vector<Part> parts;
  parts.reserve(recipe.options.size() + count);
  for (const auto& [name, value] : recipe.options) {
    parts.push_back({Part::Kind::option, 0, digest_of(value).hex(), name});
  }
  for (size_t i = 0; i < count; ++i) {
    const Step& step = recipe.steps[i];
    for (const auto* inputs : {&step.files, &step.declared}) {
      for (const auto& input : *inputs) {
        if (input.path != step.label)
          parts.push_back({Part::Kind::file, i, input.digest.hex(), input.path});
      }
    }
    parts.push_back({Part::Kind::step, i, step.digest.hex(), step.label});
  }
  return parts;
}

/// "db/migrations (285 files), seed.sql".
std::string summary(const Recipe& recipe, size_t count) {
  std::vector<std::string> entries;
  for (size_t first = 0, end = 0; first < count; first = end) {
    const Step& step = recipe.steps[first];
    size_t files = 0;
    for (; end < count && recipe.steps[end].spec == step.spec; ++end)
      files += recipe.steps[end].files.size();
    entries.push_back(files > 1 ? fmt::format("{} ({} files)", step.spec->path.string(), files)
                                : step.label);
  }
  return fmt::format("PostgreSQL {}, database {}{}{}", recipe.installation.major, recipe.database,
                     entries.empty() ? "" : ": ", join(entries, ", "));
}

std::string project_of(const Recipe& recipe) {
  if (recipe.steps.empty()) return "";
  const FixtureSpec& first = *recipe.steps.front().spec;
  // Outside a configuration file, only its first fixture tells one set from another.
  const std::string name = first.origin.starts_with("--")
                               ? first.path.string()
                               : first.origin.substr(0, first.origin.rfind(':'));
  std::error_code gone;
  return (fs::current_path(gone) / name).lexically_normal();
}

}  // namespace

void record_provenance(Notes& notes, const Notes& earlier, const Recipe& recipe,
                       const Stage& stage) {
  for (const char* name :
       {includes_note, names_clock_note, read_at_note, read_by_note, read_in_note}) {
    if (earlier.contains(name)) notes[name] = earlier.at(name);
  }
  const auto found_by_loading = parse_number<size_t>(note_of(notes, clock_step_note));
  for (size_t i = stage.first; i < stage.end; ++i) {
    const StepFacts& facts = facts_of(recipe.steps[i]);
    for (const auto& read : facts.reads)
      notes[includes_note] += pack({{Part::Kind::file, i, read.digest.hex(), read.path}});
    const bool writes = facts.writes || contains(note_of(notes, computing_steps_note),
                                                 fmt::format(" {} ", i - stage.first));
    const bool stores_clock = facts.stores_clock || found_by_loading == i - stage.first ||
                              (writes && notes.contains(names_clock_note));
    if (stores_clock && notes.emplace(read_at_note, to_text(stage.started)).second) {
      notes[read_by_note] = recipe.steps[i].label;
      notes[read_in_note] = std::to_string(i);
    }
    if (facts.names_clock) notes[names_clock_note] = "yes";
  }
  notes[made_from_note] = summary(recipe, stage.end);
  notes[made_at_note] = to_text(stage.started);
  notes[project_note] = project_of(recipe);
  notes[ingredients_note] = pack(ingredients(recipe, stage.end));
}

std::optional<Change> changed_include(const Notes& notes, const Recipe& recipe) {
  std::map<size_t, size_t> compared;
  for (const auto& part : unpack(note_of(notes, includes_note))) {
    const auto& reads = facts_of(recipe.steps.at(part.step)).reads;
    // A step reads other files than before only after one that has changed.
    const size_t index = compared[part.step]++;
    if (index >= reads.size() || reads[index].digest.hex() != part.digest) {
      return Change{(index < reads.size() ? reads[index].path : part.label) + " changed",
                    part.step};
    }
  }
  for (const auto& [step, count] : compared) {
    const StepFacts& facts = facts_of(recipe.steps[step]);
    if (facts.reads.size() != count || !facts.unknowable.empty())
      return Change{recipe.steps[step].label + " reads other files", step};
  }
  return std::nullopt;
}

std::optional<Change> expiry(const Notes& notes, Seconds max_age, Time now) {
  using std::chrono::days;
  const auto read = to_time(note_of(notes, read_at_note));
  if (!read) return std::nullopt;
  const bool is_other_day = max_age < days(1) && floor<days>(*read) != floor<days>(now);
  if (std::chrono::abs(Seconds(now - *read)) < max_age && !is_other_day) return std::nullopt;
  return Change{
      fmt::format("{} may store the present time, and the snapshot is {} (see --cache-max-age)",
                  note_of(notes, read_by_note), is_other_day ? "from another day" : "too old"),
      parse_number<size_t>(note_of(notes, read_in_note)).value_or(0)};
}

bool is_forerunner(const Notes& notes, const Recipe& recipe) {
  return !recipe.steps.empty() && note_of(notes, project_note) == project_of(recipe);
}

Change difference(const Notes& notes, const Recipe& recipe) {
  const auto before = unpack(note_of(notes, ingredients_note));
  const auto after = ingredients(recipe, recipe.steps.size());
  const auto [old_part, new_part] =
      std::mismatch(before.begin(), before.end(), after.begin(), after.end(),
                    [](const Part& a, const Part& b) { return a.digest == b.digest; });
  Change change{.step = new_part == after.end() ? recipe.steps.size() : new_part->step};

  std::multimap<std::string, Part> left;
  for (const auto& part : before) left.emplace(part.label, part);
  std::set<std::string> labels;
  for (const auto& part : after) labels.insert(part.label);
  std::vector<std::string> changes;
  // A step whose files explain its change needs no mention of its own.
  std::set<size_t> explained;
  for (const auto& part : before) {
    if (labels.contains(part.label)) continue;
    changes.push_back(part.label + " is gone");
    if (part.kind == Part::Kind::file) explained.insert(part.step);
  }
  const auto gone = static_cast<long>(changes.size());
  for (const auto& part : after) {
    const auto old = left.lower_bound(part.label);
    const bool is_new = old == left.end() || old->first != part.label;
    if ((is_new || old->second.digest != part.digest) &&
        (part.kind != Part::Kind::step || !explained.contains(part.step))) {
      changes.push_back(part.label + (is_new ? " is new" : " changed"));
      if (part.kind == Part::Kind::file) explained.insert(part.step);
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

Description description_of(const Notes& notes) {
  return {note_of(notes, made_from_note), to_time(note_of(notes, made_at_note)),
          notes.contains(read_at_note)};
}

Notes cluster_notes(const Recipe& recipe, const std::string& locale) {
  return {{made_from_note,
           fmt::format("PostgreSQL {}, initdb, locale {}", recipe.installation.major, locale)},
          {made_at_note, to_text(std::chrono::system_clock::now())}};
}

}  // namespace mayfly
