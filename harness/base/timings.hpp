#pragma once

#include <array>
#include <map>
#include <numeric>
#include <string>
#include <utility>

#include "base/stopwatch.hpp"

namespace mayfly::inline base {

/// The parts of a server's start-up.
enum class Phase { lookup, initdb, seed, snapshot, copy, start };

/// Their names in the JSON records, in the order of Phase.
constexpr std::array phase_names{"lookup", "initdb", "seed", "snapshot", "copy", "start"};

/// Splits a start-up's time into phases, which add up to the whole.
class Timings {
 public:
  /// Adds the time since the last call to `phase`.
  void charge(Phase phase) { seconds_.at(std::to_underlying(phase)) += watch_.lap(); }

  [[nodiscard]] double of(Phase phase) const { return seconds_.at(std::to_underlying(phase)); }
  [[nodiscard]] double total() const {
    return std::accumulate(seconds_.begin(), seconds_.end(), 0.0);
  }

  /// By name, those that took place.
  [[nodiscard]] std::map<std::string, double> parts() const {
    std::map<std::string, double> named;
    for (size_t i = 0; i < seconds_.size(); ++i) {
      if (seconds_.at(i) > 0) named[phase_names.at(i)] = seconds_.at(i);
    }
    return named;
  }

 private:
  Stopwatch watch_;
  std::array<double, phase_names.size()> seconds_{};
};

}  // namespace mayfly::inline base
