#include <fmt/core.h>

#include <algorithm>

#include "results/render/figures.hpp"
#include "results/report/sections.hpp"

namespace mayfly::results {
namespace {

bool is_proven(const BreakEven& point) {
  const auto interval = point.runs.speedup.interval();
  return point.runs.is_by_storage ? point.runs.verdict == Verdict::faster
                                  : interval && interval->low > 1;
}

/// A gain that may be none gives a length with no upper end.
std::string length_text(double cost, const BreakEven& point) {
  if (cost == 0) return "-";
  const Comparison& runs = point.runs;
  const auto interval = runs.speedup.interval();
  const auto length = [&](double factor) {
    return format_seconds(break_even_length(cost, factor));
  };
  if (!interval && !runs.is_by_storage) return "unsure";
  const double best = !runs.is_by_storage ? interval->high
                      : is_proven(point)  ? runs.factor()
                                          : runs.storage->bounds().high;
  if (best <= 1) return "never";
  if (!is_proven(point)) return length(best) + " or never";
  if (runs.is_by_storage) return length(best) + " or more";
  return fmt::format("{} to {}", length(best), length(interval->low));
}

std::string break_even_sentence(const BreakEven& point) {
  const std::string& tmpfs = point.runs.variant->name;
  const std::string& disk = point.runs.baseline->name;
  const bool is_split = point.initdb_cost != 0;
  const double cost = is_split ? point.initdb_cost : point.first_cost;
  const char* start = is_split ? "an initdb" : "initdb and seeding";
  const auto figure = [&](double seconds) {
    return format_seconds(is_proven(point) ? break_even_length(seconds, point.runs.factor())
                                           : seconds);
  };
  std::string text =
      is_proven(point)
          ? fmt::format(
                "With {} at each start, {} beats a {} cluster that is already running once the "
                "suite takes {}{} there.",
                start, tmpfs, disk, point.runs.is_by_storage ? "at least " : "", figure(cost))
          : fmt::format(
                "The run itself is not shown to be faster on {} than on {}, so it may never repay "
                "the {} for {} at each start.",
                tmpfs, disk, figure(cost), start);
  if (is_split) text += fmt::format(" Seeding as well makes that {}.", figure(point.first_cost));
  if (point.cached_cost != 0) {
    text += fmt::format(" The snapshot brings that down to {}.", figure(point.cached_cost));
  }
  return text;
}

}  // namespace

Section break_even_section(const Analysis& analysis) {
  const auto points = analysis.break_evens();
  if (points.empty()) return {};
  Table table{.columns = {{"New server", Table::Kind::text},
                          {"Running", Table::Kind::text},
                          {"With initdb"},
                          {"And seeding"},
                          {"From the snapshot"}}};
  for (const auto& point : points) {
    table.rows.push_back(
        {point.runs.variant->name, point.runs.baseline->name, length_text(point.initdb_cost, point),
         length_text(point.first_cost, point), length_text(point.cached_cost, point)});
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
    section.blocks.emplace_back(BreakEvenChart{shown.runs.baseline->name, shown.runs.factor(),
                                               shown.first_cost, shown.cached_cost});
  }
  section.blocks.emplace_back(table);
  section.blocks.emplace_back(Paragraph{
      "How long a suite must take on the running cluster for the new server to win.", true});
  return section;
}

}  // namespace mayfly::results
