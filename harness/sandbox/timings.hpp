#pragma once

#include <map>
#include <string>

#include "os/stopwatch.hpp"

namespace mayfly {

/// Splits a stretch of time into named parts, which add up to the whole.
class Timings {
 public:
  /// Adds the time since the last call to `part`.
  void charge(const std::string& part) { parts_[part] += watch_.lap(); }

  [[nodiscard]] const std::map<std::string, double>& parts() const { return parts_; }

  [[nodiscard]] double total() const {
    double sum = 0;
    for (const auto& [part, seconds] : parts_) sum += seconds;
    return sum;
  }

 private:
  Stopwatch watch_;
  std::map<std::string, double> parts_;
};

}  // namespace mayfly
