#pragma once

#include <functional>
#include <thread>

#include "os/files.hpp"

namespace mayfly::inline os {

using TextSink = std::function<void(std::string_view)>;

/// Reads a file that another process appends to, even after it has been deleted.
class GrowingFile {
 public:
  explicit GrowingFile(const fs::path& path);

  /// Passes on what has been written since the last call.
  void read_new(const TextSink& sink);

  [[nodiscard]] bool is_deleted() const;

 private:
  Fd file_;
  std::uint64_t offset_ = 0;
};

/// Passes a growing file to `sink`, which must not throw, from its first byte and in a thread. The
/// destructor passes on the rest.
class FileFollower {
 public:
  FileFollower(const fs::path& path, TextSink sink);

 private:
  std::jthread thread_;
};

}  // namespace mayfly::inline os
