#pragma once

#include <algorithm>
#include <thread>

#include "base/stopwatch.hpp"

namespace mayfly::inline os {

/// The pause before asking again about something that no descriptor announces. It is a fiftieth of
/// the time waited, so a short wait ends promptly and a long one costs little.
inline Seconds polling_pause(const Stopwatch& waited) {
  return Seconds(std::clamp(waited.seconds() / 50, 30e-6, 0.05));
}

/// Asks until `condition` holds or the time is up, whatever signal arrives. Returns the last
/// answer.
template <typename Condition>
bool poll_until(Seconds timeout, const Condition& condition) {
  for (const Stopwatch waited; !condition(); std::this_thread::sleep_for(polling_pause(waited))) {
    if (waited.seconds() >= timeout.count()) return false;
  }
  return true;
}

}  // namespace mayfly::inline os
