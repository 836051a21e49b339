#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/strings.hpp"
#include "results/figures.hpp"
#include "results/findings.hpp"
#include "results/sections.hpp"

namespace mayfly::results {
namespace {

using Kind = Table::Kind;

double rows_per_second(const Trial& trial) {
  return static_cast<double>(trial.rows) / trial.run;
}

std::string format_rate(double rate) {
  return rate < 10 ? fmt::format("{:.2f}", rate) : format_count(rate);
}

std::string verdict_text(const Speedup& speedup) {
  std::string name = verdict_name(speedup.verdict());
  if (speedup.verdict() != Verdict::inconclusive) return name;
  const auto rounds = speedup.rounds_to_settle();
  return rounds ? fmt::format("{}; needs about {} rounds", name, *rounds) : name;
}

/// A gain that may be none gives a length with no upper end.
std::string length_text(double cost, const Speedup& speedup) {
  if (cost == 0) return "not cached";
  const auto interval = speedup.interval();
  const auto length = [&](double factor) {
    return format_seconds(break_even_length(cost, factor));
  };
  if (!interval) return speedup.estimate() > 1 ? length(speedup.estimate()) + ", unsure" : "unsure";
  if (interval->high <= 1) return "never";
  if (interval->low <= 1) return length(interval->high) + " at best; maybe never";
  return fmt::format("{} ({} to {})", length(speedup.estimate()), length(interval->high),
                     length(interval->low));
}

bool is_proven(const BreakEven& point) {
  const auto interval = point.runs.speedup.interval();
  return interval && interval->low > 1;
}

std::string break_even_sentence(const BreakEven& point) {
  const std::string& tmpfs = point.runs.variant->name;
  const std::string& disk = point.runs.baseline->name;
  if (!is_proven(point)) {
    return fmt::format(
        "The run itself is not shown to be faster on {} than on {}, so it may never repay the {} "
        "that an initdb at each start costs.{}",
        tmpfs, disk, format_seconds(point.first_cost),
        point.cached_cost == 0 ? ""
                               : fmt::format(" The snapshot cuts that cost to {}.",
                                             format_seconds(point.cached_cost)));
  }
  const auto length = [&](double cost) {
    return format_seconds(break_even_length(cost, point.runs.speedup.estimate()));
  };
  return fmt::format(
      "With an initdb at each start, {} beats a {} cluster that is already running once the suite "
      "takes {} there.{}",
      tmpfs, disk, length(point.first_cost),
      point.cached_cost == 0
          ? ""
          : fmt::format(" The snapshot brings that down to {}.", length(point.cached_cost)));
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
  const auto average = [](const std::function<double(const Trial&)>& of) {
    return [of](const Variant& variant) { return mean(samples(variant, of)); };
  };
  const bool starts = add("Start-up", average(&Trial::startup), format_seconds);
  add("Run", average(&Trial::run), format_seconds);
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
  if (first_starts) {
    note += result.variants.front().trials.front().cache == "hit"
                ? " Start-up is from the cached snapshot; a first start runs initdb and seeds."
                : " No snapshot could be used, so each start-up seeds the database.";
  }
  if (!result.workload.check.empty()) note += " " + result.workload.check;
  return {"Time", {phase_chart(analysis), table, Paragraph{note, true}}};
}

Section comparison_section(const Analysis& analysis) {
  if (analysis.comparisons().empty()) return {};
  Table table{.columns = {{"Variant", Kind::text},
                          {"Against", Kind::text},
                          {"Speed-up"},
                          {"95% interval"},
                          {"Verdict", Kind::text}}};
  IntervalChart chart;
  for (const auto& comparison : analysis.comparisons()) {
    const Speedup& speedup = comparison.speedup;
    table.rows.push_back({comparison.variant->name,
                          comparison.baseline->name,
                          format_factor(speedup.estimate()),
                          interval_text(speedup),
                          {verdict_text(speedup), speedup.verdict()}});
    const std::string topic = topic_of(comparison);
    chart.rows.push_back(
        {topic.empty() ? comparison.variant->name : topic,
         topic.empty() ? "against " + comparison.baseline->name : pairing(comparison), speedup});
  }
  const size_t count = analysis.comparisons().size();
  const std::string note = fmt::format(
      "{} are compared round by round.{}",
      analysis.result().workload.run_time_alone ? "Run times alone" : "Totals",
      count == 1 ? ""
                 : fmt::format(" The intervals are widened so that all {} hold together.", count));
  return {"Speed-up", {chart, table, Paragraph{note, true}}};
}

Section break_even_section(const Analysis& analysis) {
  const auto points = analysis.break_evens();
  if (points.empty()) return {};
  Table table{.columns = {{"New server", Kind::text},
                          {"Running", Kind::text},
                          {"With initdb"},
                          {"From the snapshot"}}};
  for (const auto& [runs, first_cost, cached_cost] : points) {
    table.rows.push_back({runs.variant->name, runs.baseline->name,
                          length_text(first_cost, runs.speedup),
                          length_text(cached_cost, runs.speedup)});
  }
  const auto proven = std::ranges::find_if(points, is_proven);
  const BreakEven& shown = proven == points.end() ? points.front() : *proven;
  std::string text = break_even_sentence(shown);
  const auto is_doubtful_without_durability = [](const BreakEven& point) {
    return !point.runs.baseline->durable && !is_proven(point);
  };
  if (is_proven(shown) && std::ranges::any_of(points, is_doubtful_without_durability)) {
    text += " It may never beat a running cluster whose durability is off.";
  }
  Section section{"Break-even", {Paragraph{text}}};
  if (is_proven(shown)) {
    section.blocks.emplace_back(BreakEvenChart{shown.runs.baseline->name,
                                               shown.runs.speedup.estimate(), shown.first_cost,
                                               shown.cached_cost});
  }
  section.blocks.emplace_back(table);
  section.blocks.emplace_back(Paragraph{
      "How long a suite must take on the running cluster for the new server to win.", true});
  return section;
}

PhaseChart phase_chart(const Analysis& analysis) {
  const bool whole = !analysis.result().workload.run_time_alone;
  PhaseChart chart;
  for (const auto& variant : analysis.result().variants) {
    chart.bars.push_back({variant.name, whole ? mean(samples(variant, &Trial::startup)) : 0,
                          mean(samples(variant, &Trial::run)),
                          whole ? mean(samples(variant, &Trial::teardown)) : 0,
                          analysis.times(variant)});
  }
  return chart;
}

std::string interval_text(const Speedup& speedup) {
  const auto interval = speedup.interval();
  if (!interval) return "-";
  return fmt::format("{} to {}", format_factor(interval->low), format_factor(interval->high));
}

}  // namespace mayfly::results
