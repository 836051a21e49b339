#include "os/file_lock.hpp"

#include <fcntl.h>
#include <sys/eventfd.h>

#include <memory>
#include <thread>

#include "os/error.hpp"
#include "os/signals.hpp"

namespace mayfly {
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
  // A lock cannot be polled, so a thread waits for it, and is left behind on an interruption.
  struct Shared {
    Fd file;
    Fd done;
  };
  const auto shared = std::make_shared<Shared>(
      Shared{open_file(file, O_RDWR | O_CREAT | O_NOFOLLOW), Fd(eventfd(0, EFD_CLOEXEC))});
  if (!shared->done) throw_errno("cannot wait for {}", file.string());
  std::thread([shared, slot] {
    lock_slot(shared->file, slot, F_OFD_SETLKW);
    eventfd_write(shared->done.get(), 1);
  }).detach();
  wait_for({{shared->done.get()}});
  if (!lock_slot(shared->file, slot, F_OFD_SETLK)) throw_errno("cannot lock {}", file.string());
  return FileLock(Fd(fcntl(shared->file.get(), F_DUPFD_CLOEXEC, 0)));
}

}  // namespace mayfly
