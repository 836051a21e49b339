# What the portable program needs beyond Debian's static libraries.
find_path(fmt_headers fmt/core.h REQUIRED)
add_library(portable_fmt STATIC ${CMAKE_CURRENT_LIST_DIR}/fmt_library.cpp)
target_include_directories(portable_fmt SYSTEM PUBLIC ${fmt_headers})
# GCC 14 misjudges the bounds of fmt 9's small buffers.
target_compile_options(portable_fmt PRIVATE -Wno-array-bounds -Wno-stringop-overflow)
add_library(fmt::fmt ALIAS portable_fmt)

add_library(portable_glibc OBJECT ${CMAKE_CURRENT_LIST_DIR}/single_threaded.cpp)
target_link_libraries(portable_fmt INTERFACE portable_glibc $<TARGET_OBJECTS:portable_glibc>)
