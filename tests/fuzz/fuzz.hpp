#pragma once

#include <cstdint>
#include <cstdlib>
#include <string>
#include <string_view>

#include "base/error.hpp"
#include "os/files.hpp"

namespace mayfly {

/// Each target defines this. An Error is a proper answer to bad input; anything else is a find.
void fuzz(std::string_view input);

inline void require(bool condition) {
  if (!condition) std::abort();
}

/// Bytes under a path, with nothing on disk.
class InputFile {
 public:
  explicit InputFile(std::string_view bytes) : file_(memory_file(bytes)) {}
  [[nodiscard]] std::string path() const { return fmt::format("/proc/self/fd/{}", file_.get()); }

 private:
  Fd file_;
};

}  // namespace mayfly

// NOLINTNEXTLINE(misc-definitions-in-headers): each target is one source file.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, size_t size) {
  try {
    mayfly::fuzz({reinterpret_cast<const char*>(data), size});
  } catch (const mayfly::Error&) {  // NOLINT(bugprone-empty-catch)
  }
  return 0;
}
