#pragma once

#include <chrono>
#include <utility>

namespace mayfly::inline base {

using Seconds = std::chrono::duration<double>;

class Stopwatch {
 public:
  [[nodiscard]] double seconds() const { return Seconds(Clock::now() - start_).count(); }

  /// The seconds since the last lap, or since construction.
  double lap() {
    const auto previous = std::exchange(start_, Clock::now());
    return Seconds(start_ - previous).count();
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

}  // namespace mayfly::inline base
