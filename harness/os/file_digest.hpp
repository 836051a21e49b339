#pragma once

#include <sys/stat.h>

#include <functional>

#include "base/digest.hpp"
#include "os/files.hpp"

namespace mayfly::inline os {

/// Reads in constant memory. Throws Interrupted.
Digest digest_of_file(const fs::path& path);

/// Digests that earlier runs have taken, so that a file which has not changed is not read again.
/// A file is known by its inode and its ctime, which every change sets and no program can set back.
/// Any number of threads and processes may share one table. A failure costs only time.
class DigestMemory {
 public:
  /// With an empty path, or one that cannot be opened, it remembers nothing.
  explicit DigestMemory(const fs::path& table = {});

  /// As digest_of_file().
  [[nodiscard]] Digest of_file(const fs::path& path) const;

  /// The result of `compute`, which must depend only on `question` and on the content of `path`,
  /// a file or folder with that `status`.
  [[nodiscard]] Digest of(const char* path, const struct stat& status, std::string_view question,
                          const std::function<Digest()>& compute) const;

 private:
  Fd table_;
};

}  // namespace mayfly::inline os
