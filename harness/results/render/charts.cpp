#include "results/render/charts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "results/analysis.hpp"
#include "results/render/figures.hpp"
#include "results/render/render.hpp"

namespace mayfly::results {
namespace {

constexpr double chart_width = 800;
constexpr double plot_right = 730;
constexpr double character_width = 7.9;
/// Of a bold letter in the widest of the usual fonts.
constexpr double widest_character = 9.6;
constexpr size_t longest_label = 36;

/// Maps values to coordinates.
struct Scale {
  double low;
  double high;
  double from;
  double to;

  double operator()(double value) const {
    return from + (std::clamp(value, low, high) - low) / (high - low) * (to - from);
  }

  /// Up to about six round values.
  [[nodiscard]] std::vector<double> ticks() const {
    const double rough = (high - low) / 6;
    const double power = std::pow(10, std::floor(std::log10(rough)));
    const double step = power * (rough > 5 * power ? 10 : rough > 2 * power ? 5 : 2);
    std::vector<double> values;
    for (auto i = std::lround(std::ceil(low / step)); static_cast<double>(i) * step <= high; ++i) {
      values.push_back(static_cast<double>(i) * step);
    }
    return values;
  }
};

class Svg {
 public:
  void box(std::string_view style, double left, double right, double top, double height) {
    body_ += fmt::format(R"(<rect class="{}" x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{}"/>)",
                         style, left, top, right - left, height);
  }

  void line(std::string_view style, double x1, double y1, double x2, double y2) {
    body_ += fmt::format(R"(<path class="{}" d="M{:.1f} {:.1f}L{:.1f} {:.1f}"/>)", style, x1, y1,
                         x2, y2);
  }

  void dot(std::string_view style, double x, double y, double radius, const std::string& tip) {
    body_ += fmt::format(
        R"(<circle class="{}" cx="{:.1f}" cy="{:.1f}" r="{}"><title>{}</title></circle>)", style, x,
        y, radius, escape_html(tip));
  }

  void text(std::string_view style, double x, double y, const std::string& content) {
    body_ += fmt::format(R"(<text class="{}" x="{:.1f}" y="{:.1f}">{}</text>)", style, x, y,
                         escape_html(content));
  }

  void tick(double x, double top, double bottom, const std::string& label) {
    line("grid", x, top, x, bottom);
    text("faint middle", x, bottom + 12, label);
  }

  [[nodiscard]] std::string finish(double height, std::string_view summary) const {
    return fmt::format(
        "<div class=\"wide\"><svg viewBox=\"0 0 {} {}\" role=\"img\" "
        "aria-label=\"{}\">{}</svg></div>\n",
        chart_width, height, summary, body_);
  }

 private:
  std::string body_;
};

std::string tick_seconds(double seconds, const Scale& scale) {
  if (seconds == 0) return "0";
  return scale.high < 1 ? fmt::format("{:g} ms", seconds * 1000) : fmt::format("{:g} s", seconds);
}

double label_end(const std::string& label) {
  return 16 + character_width * static_cast<double>(std::min(text_width(label), longest_label));
}

/// Round factors for a logarithmic axis, with room for their labels.
std::vector<double> factor_ticks(const Scale& x) {
  const double span = x.high - x.low;
  if (span < std::log(5)) return Scale{std::exp(x.low), std::exp(x.high), 0, 1}.ticks();
  std::vector<double> factors;
  for (int power = -3; power <= 3; ++power) {
    for (const double digit : {1, 2, 5}) {
      const double factor = digit * std::pow(10, power);
      const bool has_room = digit == 1 || span < std::log(1000);
      if (has_room && std::log(factor) >= x.low && std::log(factor) <= x.high) {
        factors.push_back(factor);
      }
    }
  }
  return factors;
}

}  // namespace

std::string draw(const PhaseChart& chart) {
  constexpr double top = 28;
  constexpr double pitch = 38;
  Scale x{0, 0, 0, plot_right};
  for (const auto& bar : chart.bars) {
    x.high = std::max(x.high, 1.02 * std::ranges::max(bar.trials));
    x.from = std::max(x.from, label_end(bar.label));
  }
  const double bottom = top + pitch * static_cast<double>(chart.bars.size());
  Svg svg;
  double key = x.from;
  for (const std::string phase : {"start-up", "run", "teardown"}) {
    if (phase != "run" && chart.bars.front().startup == 0) continue;
    svg.box(phase, key, key + 11, 4, 11);
    svg.text("faint", key + 16, 10, phase);
    key += 16 + label_end(phase);
  }
  svg.dot("trial", key + 5, 10, 3.5, "one trial");
  svg.text("faint", key + 16, 10, "one trial");
  for (const double tick : x.ticks()) svg.tick(x(tick), top, bottom, tick_seconds(tick, x));

  double y = top + pitch / 2;
  for (const auto& bar : chart.bars) {
    const double total = bar.startup + bar.run + bar.teardown;
    svg.text("", 0, y, shorten(bar.label, longest_label));
    svg.box("start-up", x(0), x(bar.startup), y - 12, 24);
    svg.box("run", x(bar.startup), x(bar.startup + bar.run), y - 12, 24);
    svg.box("teardown", x(bar.startup + bar.run), x(total), y - 12, 24);
    for (size_t i = 0; i < bar.trials.size(); ++i) {
      // The rounds run from top to bottom, so that close times do not hide each other.
      const double place = (static_cast<double>(i) + 0.5) / static_cast<double>(bar.trials.size());
      svg.dot("trial", x(bar.trials[i]), y - 12 + 24 * place, 3,
              fmt::format("round {}: {}", i + 1, format_seconds(bar.trials[i])));
    }
    svg.text("strong end", chart_width, y, format_seconds(total));
    y += pitch;
  }
  return svg.finish(bottom + 22, "Mean time by phase, with every trial as a point");
}

std::string draw(const IntervalChart& chart) {
  constexpr double top = 20;
  constexpr double pitch = 44;
  const double band = std::log(negligible_factor);
  // The file calls give a limit, so their line runs from no change up to it.
  const auto ends = [](const IntervalChart::Row& row) {
    const double estimate = row.speedup.estimate();
    const Interval interval =
        row.by_storage ? Interval{std::min(1.0, *row.by_storage), std::max(1.0, *row.by_storage)}
                       : row.speedup.interval().value_or(Interval{estimate, estimate});
    return Interval{std::log(interval.low), std::log(interval.high)};
  };
  Scale x{-2 * band, 2 * band, 0, plot_right - 20};
  for (const auto& row : chart.rows) {
    const Interval shown = ends(row);
    x.low = std::min(x.low, std::max(shown.low - band, -std::log(1000)));
    x.high = std::max(x.high, std::min(shown.high + band, std::log(1000)));
    x.from = std::max({x.from, label_end(row.label), label_end(row.detail)});
  }
  const double bottom = top + pitch * static_cast<double>(chart.rows.size());
  Svg svg;
  svg.box("band", x(-band), x(band), top, bottom - top);
  svg.text("faint middle", x(0), 9, "within 5%");
  for (const double factor : factor_ticks(x)) {
    svg.tick(x(std::log(factor)), top, bottom, fmt::format("{:g}x", factor));
  }
  svg.line("axis", x(0), top, x(0), bottom);

  double y = top + pitch / 2;
  for (const auto& row : chart.rows) {
    const std::string verdict = verdict_name(row.verdict);
    const double factor = row.by_storage.value_or(row.speedup.estimate());
    svg.text("", 0, y - 8, shorten(row.label, longest_label));
    svg.text("faint", 0, y + 9, shorten(row.detail, longest_label));
    svg.line((row.by_storage ? "range limit " : "range ") + verdict, x(ends(row).low), y,
             x(ends(row).high), y);
    svg.dot("point " + verdict, x(std::log(factor)), y, 6, verdict);
    svg.text("strong end " + verdict, chart_width, y - (row.by_storage ? 8 : 0),
             format_factor(factor));
    if (row.by_storage) svg.text("faint end", chart_width, y + 9, "by file calls");
    y += pitch;
  }
  return svg.finish(bottom + 22, "Speed-ups, with their 95% intervals or their limits");
}

std::string draw(const BreakEvenChart& chart) {
  constexpr double top = 26;
  constexpr double bottom = 200;
  const double slope = 1 - 1 / chart.speedup;
  const double dearest = std::max(chart.first_cost, chart.cached_cost);
  constexpr std::string_view cached_label = "from the snapshot";
  const Scale x{0, 2 * dearest / slope, 64,
                chart_width - 8 - widest_character * cached_label.size()};
  const Scale y{-1.05 * dearest, 2.05 * dearest, bottom, top};
  Svg svg;
  svg.text("faint", 0, 8, "Time saved by a new server");
  svg.box("band", x.from, x.to, y(0), std::round(bottom - y(0)));
  for (const double tick : x.ticks()) svg.tick(x(tick), top, bottom, tick_seconds(tick, x));
  for (const double tick : y.ticks())
    svg.text("faint end", x.from - 8, y(tick), tick_seconds(tick, y));
  svg.line("axis", x.from, y(0), x.to, y(0));
  svg.text("faint end", x.to - 8, bottom - 12, "the running cluster wins");
  svg.text("faint middle", (x.from + x.to) / 2, bottom + 32,
           fmt::format("Length of the suite on the running {} cluster", chart.baseline));

  const auto plot = [&](const std::string& style, const std::string& label, double cost,
                        double shift) {
    const double length = break_even_length(cost, chart.speedup);
    const double end = y(slope * x.high - cost);
    svg.line("range " + style, x(0), y(-cost), x.to, end);
    svg.text("strong " + style, x.to + 8, end + shift / 3, label);
    svg.dot("point " + style, x(length), y(0), 6, label);
    svg.text("strong " + style, x(length) + 6, y(0) + 16 + shift / 8, format_seconds(length));
  };
  plot("first", "initdb and seeding", chart.first_cost, 8);
  if (chart.cached_cost != 0) plot("cached", std::string(cached_label), chart.cached_cost, -8);
  return svg.finish(bottom + 42, "Time saved by the length of the suite");
}

std::string draw(const ShareChart& chart) {
  constexpr double pitch = 26;
  constexpr std::array styles{"start-up", "tests", "run"};  // In the order of Owner.
  Scale x{0, 1e-9, 0, plot_right};
  for (const auto& bar : chart.bars) {
    x.high = std::max(x.high, bar.share);
    x.from = std::max(x.from, label_end(bar.label));
  }
  Svg svg;
  double y = pitch / 2;
  for (const auto& [label, share, owner] : chart.bars) {
    svg.text("", 0, y, label);
    svg.box(styles.at(static_cast<size_t>(owner)), x(0), x(share) + 1, y - 9, 18);
    svg.text("strong", x(share) + 8, y, format_share(share));
    y += pitch;
  }
  return svg.finish(y - pitch / 2, "Each part's share of the total time");
}

}  // namespace mayfly::results
