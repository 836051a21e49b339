#pragma once

#include <cstdint>
#include <optional>

#include "os/files.hpp"

namespace mayfly::inline os {

/// An exclusive lock on one numbered slot of a file, so one file serves any number of locks.
/// The kernel releases it however its holder ends.
class FileLock {
 public:
  /// Waits for the slot. Throws Interrupted.
  static FileLock acquire(const fs::path& file, std::uint32_t slot);

  /// Nothing where someone holds the slot.
  static std::optional<FileLock> try_acquire(const fs::path& file, std::uint32_t slot);

 private:
  explicit FileLock(Fd fd) : fd_(std::move(fd)) {}
  Fd fd_;
};

}  // namespace mayfly::inline os
