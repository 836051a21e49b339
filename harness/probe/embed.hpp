#pragma once

#include <string_view>

/// Defines `NAME_library()`, which returns the bytes of the library that the build made from
/// probe/libraries/NAME.cpp. Use it once for each library, in a source file of this folder.
/// Unless the labels are hidden, arm64 reads both from one entry of the global offset table.
#define MAYFLY_EMBED(name)                                                        \
  asm(".pushsection .rodata\n"                                                    \
      "mayfly_" #name "_begin: .incbin \"" MAYFLY_PROBE_FOLDER "/libprobe_" #name \
      ".so\"\n"                                                                   \
      "mayfly_" #name                                                             \
      "_end:\n"                                                                   \
      ".popsection");                                                             \
  extern "C" [[gnu::visibility("hidden")]] const char mayfly_##name##_begin[],    \
      mayfly_##name##_end[];                                                      \
  std::string_view name##_library() {                                             \
    return {&mayfly_##name##_begin[0], &mayfly_##name##_end[0]};                  \
  }
