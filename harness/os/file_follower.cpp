#include "os/file_follower.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <array>
#include <condition_variable>
#include <mutex>

#include "base/error.hpp"

namespace mayfly::inline os {

GrowingFile::GrowingFile(const fs::path& path) : file_(open_file(path, O_RDONLY)) {}

void GrowingFile::read_new(const TextSink& sink) {
  std::array<char, 1 << 16> piece;
  while (const size_t size = read_at(file_.get(), piece, offset_)) {
    offset_ += size;
    sink({piece.data(), size});
  }
}

bool GrowingFile::is_deleted() const {
  struct stat status{};
  return fstat(file_.get(), &status) != 0 || status.st_nlink == 0;
}

FileFollower::FileFollower(const fs::path& path, TextSink sink)
    : thread_(
          [file = GrowingFile(path), sink = std::move(sink)](const std::stop_token& stop) mutable {
            std::mutex mutex;
            std::unique_lock lock(mutex);
            std::condition_variable_any stopped;
            try {
              for (bool is_last = false; !is_last;) {
                is_last = stop.stop_requested();
                file.read_new(sink);
                stopped.wait_for(lock, stop, std::chrono::milliseconds(20), [] { return false; });
              }
            } catch (const SystemError& error) {
              sink(error.what());
            }
          }) {}

}  // namespace mayfly::inline os
