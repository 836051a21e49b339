#include "os/file_lock.hpp"

#include <fcntl.h>

#include "base/error.hpp"
#include "os/interruptibly.hpp"

namespace mayfly::inline os {
namespace {

bool lock_slot(const Fd& file, std::uint32_t slot, int command) {
  struct flock range{};
  range.l_type = F_WRLCK;
  range.l_start = slot;
  range.l_len = 1;
  return fcntl(file.get(), command, &range) == 0;
}

}  // namespace

std::optional<FileLock> FileLock::try_acquire(const fs::path& file, std::uint32_t slot) {
  Fd fd = open_file(file, O_RDWR | O_CREAT | O_NOFOLLOW);
  if (lock_slot(fd, slot, F_OFD_SETLK)) return FileLock(std::move(fd));
  if (errno != EAGAIN && errno != EACCES) throw_errno("cannot lock {}", file.string());
  return std::nullopt;
}

FileLock FileLock::acquire(const fs::path& file, std::uint32_t slot) {
  if (auto lock = try_acquire(file, slot)) return std::move(*lock);
  // A lock cannot be polled.
  return interruptibly([file, slot] {
    Fd fd = open_file(file, O_RDWR | O_CREAT | O_NOFOLLOW);
    while (!lock_slot(fd, slot, F_OFD_SETLKW)) {
      if (errno != EINTR) throw_errno("cannot lock {}", file.string());
    }
    return FileLock(std::move(fd));
  });
}

}  // namespace mayfly::inline os
