#include "results/report.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/strings.hpp"
#include "results/figures.hpp"
#include "results/findings.hpp"
#include "results/sections.hpp"

namespace mayfly::results {
namespace {

using Kind = Table::Kind;

/// Labelled cells: one column of a side-by-side table.
using Entries = std::vector<std::pair<std::string, Table::Cell>>;

std::string disk_type(const Result& result) {
  const auto disk = std::ranges::find(result.variants, "disk", &Variant::storage);
  return disk == result.variants.end() ? "" : disk->filesystem;
}

Entries facts(const Result& result) {
  const Machine& machine = result.machine;
  Entries entries;
  const auto add = [&](const char* label, const std::string& text, bool known = true) {
    if (known && !text.empty()) entries.emplace_back(label, text);
  };
  add("Workload", result.workload.description);
  add("Rounds", std::to_string(result.rounds()) + (result.failure.empty() ? "" : ", ended early"));
  add("Server", result.server);
  add("PostgreSQL", result.postgresql);
  add("Processor", fmt::format("{} x {}", machine.processors, machine.processor),
      machine.processors != 0);
  add("Memory", format_bytes(machine.memory_bytes), machine.memory_bytes != 0);
  add("Disk", disk_type(result));
  add("System", machine.system);
  add("Started", result.started);
  add("mayfly", result.mayfly);
  return entries;
}

std::string context(const Result& result) {
  std::vector<std::string> parts;
  if (!result.postgresql.empty()) parts.push_back("PostgreSQL " + result.postgresql);
  if (!result.server.empty()) {
    parts.push_back("at " + result.server);
  } else if (result.machine.processors != 0) {
    parts.push_back(count_of(static_cast<double>(result.machine.processors), "processor"));
  }
  if (const std::string disk = disk_type(result); !disk.empty()) parts.push_back("disk is " + disk);
  parts.push_back(count_of(static_cast<double>(result.rounds()), "round"));
  return join(parts, ", ");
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
                                         interval_text(speedup), verdict_name(speedup.verdict()));
    entries.emplace_back(pairing(comparison), Table::Cell(text, speedup.verdict()));
  }
  return entries;
}

/// A row for each label that any result has.
Table merge(const std::vector<NamedResult>& results, const std::string& title, Kind kind,
            Entries (*entries_of)(const Result&)) {
  Table table{.columns = {{title, Kind::text}}};
  std::map<std::string, size_t> rows;
  for (const auto& [name, result] : results) {
    for (const auto& [label, cell] : entries_of(result)) {
      const auto [row, is_new] = rows.emplace(label, table.rows.size());
      if (is_new) table.rows.emplace_back(results.size() + 1, std::string("-")).front() = label;
      table.rows[row->second][table.columns.size()] = cell;
    }
    table.columns.push_back({name, kind});
  }
  return table;
}

}  // namespace

Document report(const Result& result) {
  const Analysis analysis(result);
  Document document{result.workload.description, context(result), findings(analysis)};
  if (result.rounds() > 0) {
    document.sections = {time_section(analysis),       comparison_section(analysis),
                         break_even_section(analysis), gap_section(result),
                         latency_section(result),      top_statement_section(result),
                         settings_section(result)};
    std::erase_if(document.sections, [](const Section& section) { return section.blocks.empty(); });
  }
  document.sections.push_back({"Machine and versions",
                               {merge({{"Value", result}}, "Fact", Kind::text, facts)},
                               Section::Rank::record});
  return document;
}

Document side_by_side(const std::vector<NamedResult>& results) {
  const WorkloadFacts& first = results.front().result.workload;
  const bool alike = std::ranges::all_of(results, [&](const NamedResult& named) {
    return named.result.workload.description == first.description;
  });
  List answers;
  Section time{"Time", {merge(results, "Variant", Kind::number, times)}};
  for (const auto& [name, result] : results) {
    const Analysis analysis(result);
    answers.items.push_back(fmt::format("{}: {}", name, findings(analysis).title));
    if (result.rounds() == 0) continue;
    PhaseChart chart = phase_chart(analysis);
    for (auto& bar : chart.bars) bar.label = fmt::format("{}: {}", name, bar.label);
    if (time.blocks.size() == 1) time.blocks.insert(time.blocks.begin(), PhaseChart());
    std::ranges::move(chart.bars, std::back_inserter(std::get<PhaseChart>(time.blocks[0]).bars));
  }
  Document document{.subject = alike ? first.description : "",
                    .context = alike ? "" : "The workloads differ, so the times do not compare",
                    .verdict = {fmt::format("{} results side by side", results.size()), {answers}},
                    .sections = {time}};
  if (const Table table = merge(results, "Comparison", Kind::text, speedups); !table.rows.empty()) {
    document.sections.push_back({"Speed-up", {table}});
  }
  Table machines = merge(results, "Fact", Kind::text, facts);
  std::erase_if(machines.rows, [&](const auto& row) { return alike && row[0].text == "Workload"; });
  document.sections.push_back({"Machines", {machines}});
  return document;
}

}  // namespace mayfly::results
