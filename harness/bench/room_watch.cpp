#include "bench/room_watch.hpp"

#include <algorithm>
#include <condition_variable>

#include "base/stopwatch.hpp"

namespace mayfly::bench {

RoomWatch::RoomWatch(const fs::path& folder)
    : thread_([this, folder](const std::stop_token& stop) {
        std::mutex mutex;
        std::unique_lock lock(mutex);
        while (!stop.stop_requested()) {
          const Stopwatch watch;
          peak_ = std::max(peak_.load(), tree_bytes(folder));
          const Seconds pause(std::min(50 * watch.seconds(), 0.5));
          std::condition_variable_any().wait_for(lock, stop, pause, [] { return false; });
        }
      }) {}

}  // namespace mayfly::bench
