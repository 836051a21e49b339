#pragma once

#include <atomic>
#include <cstdint>
#include <thread>

#include "os/files.hpp"

namespace mayfly::bench {

/// Measures a folder again and again while it lives, with about 2% of one processor.
class RoomWatch {
 public:
  explicit RoomWatch(const fs::path& folder);

  [[nodiscard]] std::uint64_t peak() const { return peak_; }

 private:
  std::atomic<std::uint64_t> peak_ = 0;
  std::jthread thread_;
};

}  // namespace mayfly::bench
