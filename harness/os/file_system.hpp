#pragma once

#include <cstdint>
#include <string>

#include "os/files.hpp"

namespace mayfly::inline os {

struct FileSystem {
  std::string type;        ///< As mount(8) names it.
  bool in_memory = false;  ///< tmpfs or ramfs.
  /// Bytes that can still be written. In memory this is capped by free_memory(), as a tmpfs may
  /// be mounted larger than the RAM behind it.
  std::uint64_t room = 0;
};

/// The file system that holds `path`.
FileSystem file_system_of(const fs::path& path);

/// What this process can still allocate: the least of the machine's and its cgroups' free memory.
std::uint64_t free_memory();

}  // namespace mayfly::inline os
