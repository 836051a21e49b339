#pragma once

#include <dirent.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <string_view>

namespace mayfly::inline os {

/// Calls `visit` with each name in the open folder but "." and "..". Unlike readdir(3) it allocates
/// nothing, so it may run between fork and exec. False, with errno set, if reading failed.
template <typename Visit>
bool for_each_entry(int folder, const Visit& visit) {
  alignas(dirent64) std::array<char, 16384> buffer;
  // glibc has a function for this call only since 2.30.
  long size = 0;
  while ((size = syscall(SYS_getdents64, folder, buffer.data(), buffer.size())) > 0) {
    for (long at = 0; at < size;) {
      const auto* entry = reinterpret_cast<const dirent64*>(buffer.data() + at);
      at += entry->d_reclen;
      const char* name = entry->d_name;
      if (name != std::string_view(".") && name != std::string_view("..")) visit(name);
    }
  }
  return size == 0;
}

}  // namespace mayfly::inline os
