#include "results/render/figures.hpp"

#include <fmt/core.h>

#include <cmath>

namespace mayfly::results {

std::string format_seconds(double seconds) {
  const double milliseconds = seconds * 1000;
  if (milliseconds < 999.5) {
    return fmt::format("{:.{}f} ms", milliseconds,
                       milliseconds < 1    ? 2
                       : milliseconds < 10 ? 1
                                           : 0);
  }
  if (seconds < 600) return fmt::format("{:.{}f} s", seconds, seconds < 10 ? 2 : 1);
  return fmt::format("{:.1f} min", seconds / 60);
}

std::string format_count(double count) {
  std::string digits = fmt::format("{:.0f}", count);
  for (size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, ",");
  return digits;
}

std::string count_of(double count, const std::string& noun) {
  return fmt::format("{} {}{}", format_count(count), noun, count == 1 ? "" : "s");
}

std::string format_factor(double factor) {
  if (factor < 0.01) return "under 0.01x";
  if (factor > 9999) return "over 9999x";
  return fmt::format("{:.{}f}x", factor, factor < 10 ? 2 : factor < 100 ? 1 : 0);
}

std::string format_share(double share) {
  const double percent = std::abs(share) * 100;
  const bool needs_tenths = percent < 1 || (percent > 99 && percent < 100);
  return fmt::format("{:.{}f}%", percent, needs_tenths ? 1 : 0);
}

}  // namespace mayfly::results
