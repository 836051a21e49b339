#include "os/file_digest.hpp"

#include <fcntl.h>

#include <array>

#include "base/error.hpp"
#include "os/signals.hpp"

namespace mayfly::inline os {

Digest digest_of_file(const fs::path& path) {
  const Fd file = open_file(path, O_RDONLY);
  Hasher hasher;
  std::array<char, 65536> buffer;
  for (size_t block = 1;; ++block) {
    const ssize_t count = read(file.get(), buffer.data(), buffer.size());
    if (count < 0) throw_errno("cannot read {}", path.string());
    if (count == 0) return hasher.digest();
    hasher.add_bytes({buffer.data(), static_cast<size_t>(count)});
    if (block % 256 == 0) throw_if_interrupted();
  }
}

}  // namespace mayfly::inline os
