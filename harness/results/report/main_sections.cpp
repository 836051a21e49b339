#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/strings.hpp"
#include "results/render/figures.hpp"
#include "results/report/effects.hpp"
#include "results/report/sections.hpp"

namespace mayfly::results {
namespace {

using Kind = Table::Kind;

double rows_per_second(const Trial& trial) {
  return static_cast<double>(trial.rows) / trial.run;
}

std::string format_rate(double rate) {
  return rate < 10 ? fmt::format("{:.2f}", rate) : format_count(rate);
}

std::string verdict_text(const Comparison& comparison) {
  std::string name = verdict_name(comparison.verdict);
  if (comparison.is_by_storage) return name + ", by file calls";
  if (comparison.is_beyond_ceiling) return name + ", beyond the ceiling";
  if (comparison.verdict != Verdict::inconclusive) return name;
  const auto rounds = comparison.speedup.rounds_to_settle();
  return rounds ? fmt::format("{}; needs about {} rounds", name, *rounds) : name;
}

std::string comparison_note(const Analysis& analysis, bool has_ceilings) {
  const Result& result = analysis.result();
  std::string note = result.workload.run_time_alone ? "Run times alone" : "Totals";
  note += " are compared round by round.";
  if (const size_t count = analysis.comparisons().size(); count > 1) {
    note += fmt::format(" The intervals are widened so that all {} hold together.", count);
  }
  if (result.most_rounds != 0) note += " They allow for stopping once settled.";
  if (has_ceilings) note += " The ceiling is the speed-up if file calls took no time.";
  return note;
}

}  // namespace

Section time_section(const Analysis& analysis) {
  const Result& result = analysis.result();
  Table table{.columns = {{"Variant", Kind::text}}};
  for (const auto& variant : result.variants) table.rows.push_back({variant.name});
  // A column of zeros was not measured.
  const auto add = [&](const char* title, const std::function<double(const Variant&)>& figure,
                       const std::function<std::string(double)>& format) {
    if (std::ranges::none_of(result.variants, figure)) return false;
    table.columns.push_back({title});
    for (size_t i = 0; i < result.variants.size(); ++i) {
      const double value = figure(result.variants[i]);
      table.rows[i].emplace_back(value == 0 ? "-" : format(value));
    }
    return true;
  };
  const auto average = [](const Measure& of) {
    return [of](const Variant& variant) { return mean(samples(variant, of)); };
  };
  const bool starts = add("Start-up", average(&Trial::startup), format_seconds);
  add("Run", average(&Trial::run), format_seconds);
  add("In file calls", file_call_seconds, format_seconds);
  add("Teardown", average(&Trial::teardown), format_seconds);
  if (starts) add("Total", average(&Trial::total), format_seconds);
  if (!add("Rows/s", average(rows_per_second), format_rate)) {
    add("tps", average(&Trial::tps), format_rate);
  }
  const bool first_starts = add("First start", &Variant::first_start, format_seconds);
  add("Peak room", &Variant::peak_bytes,
      [](double bytes) { return format_bytes(static_cast<std::uint64_t>(bytes)); });

  std::string note = result.rounds() == 1 ? "One trial each."
                                          : fmt::format("Means of {} trials.", result.rounds());
  if (!result.warmed_up) note += " There was no warm-up, so the very first run may be slow.";
  if (first_starts) {
    note += result.variants.front().trials.front().is_from_snapshot()
                ? " Start-up is from the cached snapshot; a first start runs initdb and seeds."
                : " No snapshot could be used, so each start-up seeds the database.";
  }
  if (!result.workload.check.empty()) note += " " + result.workload.check;
  return {"Time", {phase_chart(analysis), table, Paragraph{note, true}}};
}

Section comparison_section(const Analysis& analysis) {
  const auto& comparisons = analysis.comparisons();
  if (comparisons.empty()) return {};
  const bool has_ceilings = std::ranges::any_of(
      comparisons, [](const Comparison& comparison) { return comparison.storage.has_value(); });
  Table table{
      .columns = {
          {"Variant", Kind::text}, {"Against", Kind::text}, {"Speed-up"}, {"95% interval"}}};
  if (has_ceilings) table.columns.push_back({"Ceiling"});
  table.columns.push_back({"Verdict", Kind::text});
  IntervalChart chart;
  for (const auto& comparison : comparisons) {
    const Speedup& speedup = comparison.speedup;
    const auto& storage = comparison.storage;
    table.rows.push_back({comparison.variant->name, comparison.baseline->name,
                          format_factor(speedup.estimate()), interval_text(speedup)});
    auto& row = table.rows.back();
    if (has_ceilings) row.emplace_back(storage ? format_factor(storage->bounds().high) : "-");
    row.emplace_back(verdict_text(comparison), comparison.verdict);
    const std::string topic = topic_of(comparison);
    chart.rows.push_back(
        {topic.empty() ? comparison.variant->name : topic,
         topic.empty() ? "against " + comparison.baseline->name : pairing(comparison), speedup,
         comparison.verdict,
         comparison.is_by_storage ? std::optional(comparison.factor()) : std::nullopt});
  }
  return {"Speed-up", {chart, table, Paragraph{comparison_note(analysis, has_ceilings), true}}};
}

PhaseChart phase_chart(const Analysis& analysis) {
  const Result& result = analysis.result();
  const bool whole = !result.workload.run_time_alone || result.variants.front().setup;
  PhaseChart chart;
  for (const auto& variant : result.variants) {
    chart.bars.push_back({variant.name, whole ? mean(samples(variant, &Trial::startup)) : 0,
                          mean(samples(variant, &Trial::run)),
                          whole ? mean(samples(variant, &Trial::teardown)) : 0,
                          whole ? samples(variant, &Trial::total) : analysis.times(variant)});
  }
  return chart;
}

std::string interval_text(const Speedup& speedup) {
  const auto interval = speedup.interval();
  if (!interval) return "-";
  if (interval->high > 100 * interval->low && speedup.verdict() == Verdict::inconclusive) {
    return "too wide";
  }
  return fmt::format("{} to {}", format_factor(interval->low), format_factor(interval->high));
}

}  // namespace mayfly::results
