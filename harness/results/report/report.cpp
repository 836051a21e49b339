#include "results/report/report.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/strings.hpp"
#include "results/render/figures.hpp"
#include "results/report/effects.hpp"
#include "results/report/findings.hpp"
#include "results/report/profile_sections.hpp"
#include "results/report/sections.hpp"

namespace mayfly::results {
namespace {

using Kind = Table::Kind;

/// Labelled cells: one column of a side-by-side table.
using Entries = std::vector<std::pair<std::string, Table::Cell>>;

std::string disk_type(const Result& result) {
  const auto disk = std::ranges::find(result.variants, on_disk.name(), &Variant::storage);
  return disk == result.variants.end() ? "" : disk->filesystem;
}

/// `own` and then the origin's, leaving out what is unknown.
Entries known_facts(Entries own, const Origin& origin) {
  const Machine& machine = origin.machine;
  own.insert(own.end(),
             {{"PostgreSQL", origin.postgresql},
              {"Processor", machine.processors == 0
                                ? ""
                                : fmt::format("{} x {}", machine.processors, machine.processor)},
              {"Memory", machine.memory_bytes == 0 ? "" : format_bytes(machine.memory_bytes)},
              {"System", machine.system},
              {"Started", origin.started},
              {"mayfly", origin.mayfly}});
  std::erase_if(own, [](const auto& entry) { return entry.second.text.empty(); });
  return own;
}

Entries facts(const Result& result) {
  return known_facts({{"Rounds", std::to_string(result.rounds()) +
                                     (result.failure.empty() ? "" : ", ended early")},
                      {"Server", result.server},
                      {"Disk", disk_type(result)}},
                     result.origin);
}

Entries facts(const Profile& profile) {
  return known_facts({{"Variant", profile.setup.name()}, {"File system", profile.filesystem}},
                     profile.origin);
}

std::string subject_of(const Result& result) {
  return result.workload.description;
}

std::string subject_of(const Profile& profile) {
  return profile.command;
}

std::string context(const Origin& origin, const std::string& server,
                    const std::vector<std::string>& more) {
  std::vector<std::string> parts;
  if (!origin.postgresql.empty()) parts.push_back("PostgreSQL " + origin.postgresql);
  if (!server.empty()) {
    parts.push_back("at " + server);
  } else if (origin.machine.processors != 0) {
    parts.push_back(count_of(static_cast<double>(origin.machine.processors), "processor"));
  }
  parts.insert(parts.end(), more.begin(), more.end());
  std::erase(parts, "");
  return join(parts, ", ");
}

Entries times(const Profile& profile) {
  Entries entries;
  for (const auto& part : time_parts(profile)) {
    entries.emplace_back(part.label, format_seconds(part.seconds));
  }
  entries.emplace_back("Total", format_seconds(profile.trial.total()));
  return entries;
}

Entries times(const Result& result) {
  const Analysis analysis(result);
  Entries entries;
  if (result.rounds() == 0) return entries;
  for (const auto& variant : result.variants) {
    const bool has_tps = variant.trials.front().tps != 0 && variant.trials.front().rows == 0;
    const std::string tps = format_count(mean(samples(variant, &Trial::tps)));
    entries.emplace_back(variant.name, format_seconds(mean(analysis.times(variant))) +
                                           (has_tps ? fmt::format(", {} tps", tps) : ""));
  }
  return entries;
}

Entries speedups(const Result& result) {
  const Analysis analysis(result);
  Entries entries;
  for (const auto& comparison : analysis.comparisons()) {
    const Speedup& speedup = comparison.speedup;
    const std::string text = fmt::format("{} ({}) {}", format_factor(speedup.estimate()),
                                         interval_text(speedup), verdict_name(comparison.verdict));
    entries.emplace_back(pairing(comparison), Table::Cell(text, comparison.verdict));
  }
  return entries;
}

/// A row for each label that any record has.
template <typename Record>
Table merge(const std::vector<Named<Record>>& records, const std::string& title, Kind kind,
            Entries (*entries_of)(const Record&)) {
  Table table{.columns = {{title, Kind::text}}};
  std::map<std::string, size_t> rows;
  for (const auto& [name, record] : records) {
    for (const auto& [label, cell] : entries_of(record)) {
      const auto [row, is_new] = rows.emplace(label, table.rows.size());
      if (is_new) table.rows.emplace_back(records.size() + 1, std::string("-")).front() = label;
      table.rows[row->second][table.columns.size()] = cell;
    }
    table.columns.push_back({name, kind});
  }
  return table;
}

template <typename Record>
Document finish(Document document, const Record& record) {
  std::erase_if(document.sections, [](const Section& section) { return section.blocks.empty(); });
  document.sections.push_back({"Machine and versions",
                               {merge<Record>({{"Value", record}}, "Fact", Kind::text, facts)},
                               Section::Rank::record});
  return document;
}

/// Adds to `sections` what any kind of records has side by side.
template <typename Record>
Document gather(const std::vector<Named<Record>>& records, const List& answers,
                std::vector<Section> sections) {
  const std::string first = subject_of(records.front().record);
  const bool alike = std::ranges::all_of(
      records, [&](const Named<Record>& named) { return subject_of(named.record) == first; });
  Table machines = merge<Record>(records, "Fact", Kind::text, facts);
  if (!alike) {
    auto& row = *machines.rows.insert(machines.rows.begin(), {std::string("Workload")});
    for (const auto& named : records) row.emplace_back(subject_of(named.record));
  }
  sections.push_back({"Machines", {machines}});
  return {.subject = alike ? first : "",
          .context = alike ? "" : "The workloads differ, so the times do not compare",
          .verdict = {fmt::format("{} results side by side", records.size()), {answers}},
          .sections = std::move(sections)};
}

}  // namespace

Document report(const Result& result) {
  const Analysis analysis(result);
  const std::string disk = disk_type(result);
  Document document{subject_of(result),
                    context(result.origin, result.server,
                            {disk.empty() ? "" : "disk is " + disk,
                             count_of(static_cast<double>(result.rounds()), "round")}),
                    findings(analysis)};
  if (result.rounds() > 0) {
    document.sections = {time_section(analysis),       comparison_section(analysis),
                         break_even_section(analysis), gap_section(result),
                         latency_section(result),      top_statement_section(result),
                         settings_section(result)};
  }
  return finish(document, result);
}

Document report(const Profile& profile) {
  constexpr size_t statements_on_a_screen = 5;
  Section all_statements;
  if (profile.database && profile.database->statements.size() > statements_on_a_screen) {
    all_statements = {"More statements", statement_section(profile, SIZE_MAX).blocks,
                      Section::Rank::record};
  }
  return finish(
      {subject_of(profile),
       context(profile.origin, "",
               {"on " + profile.filesystem, profile.setup.durable ? "durable" : "durability off"}),
       profile_findings(profile),
       {division_section(profile), statement_section(profile, statements_on_a_screen),
        unseen_section(profile), all_statements}},
      profile);
}

Document side_by_side(const std::vector<Named<Result>>& results) {
  List answers;
  Section time{"Time", {merge<Result>(results, "Variant", Kind::number, times)}};
  for (const auto& [name, result] : results) {
    const Analysis analysis(result);
    answers.items.push_back(fmt::format("{}: {}", name, findings(analysis).title));
    if (result.rounds() == 0) continue;
    PhaseChart chart = phase_chart(analysis);
    for (auto& bar : chart.bars) bar.label = fmt::format("{}: {}", name, bar.label);
    if (time.blocks.size() == 1) time.blocks.insert(time.blocks.begin(), PhaseChart());
    std::ranges::move(chart.bars, std::back_inserter(std::get<PhaseChart>(time.blocks[0]).bars));
  }
  std::vector<Section> sections{time};
  if (const Table table = merge(results, "Comparison", Kind::text, speedups); !table.rows.empty()) {
    sections.push_back({"Speed-up", {table}});
  }
  return gather(results, answers, sections);
}

Document side_by_side(const std::vector<Named<Profile>>& profiles) {
  List answers;
  for (const auto& [name, profile] : profiles) {
    answers.items.push_back(fmt::format("{}: {}", name, profile_findings(profile).title));
  }
  return gather(profiles, answers,
                {{"Time", {merge<Profile>(profiles, "Part", Kind::number, times)}}});
}

}  // namespace mayfly::results
