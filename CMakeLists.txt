cmake_minimum_required(VERSION 3.22)
project(mayfly VERSION 0.3.0 LANGUAGES CXX
  DESCRIPTION "A real, seeded, throwaway PostgreSQL for test suites")

option(MAYFLY_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(MAYFLY_WERROR "Treat warnings as errors" OFF)
option(MAYFLY_UNITY "Compile the files of each folder as one" ON)
set(MAYFLY_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined or thread")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion
  -Wno-missing-field-initializers $<$<BOOL:${MAYFLY_WERROR}>:-Werror>
  # GCC 12 reports overlaps and overflows in std::string that cannot happen (its bug 105329).
  "$<$<CXX_COMPILER_ID:GNU>:-Wno-restrict;-Wno-stringop-overflow>"
  # Its std::stable_sort calls a function that clang takes for deprecated.
  "$<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>")

# Most of a build is spent on the standard library's headers and templates. They are precompiled,
# and the files of a folder are compiled as one, so their private names must differ.
set(mayfly_common_headers <algorithm> <array> <chrono> <condition_variable> <filesystem>
  <functional> <future> <map> <memory> <mutex> <optional> <set> <span> <string> <thread> <vector>
  <fmt/core.h>)
function(mayfly_compile_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${MAYFLY_UNITY} UNITY_BUILD_MODE GROUP)
  foreach(source IN LISTS ARGN)
    cmake_path(GET source PARENT_PATH folder)
    string(MAKE_C_IDENTIFIER "${folder}" group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

add_subdirectory(harness)
add_subdirectory(harness/integrations/cmake)
if(PROJECT_IS_TOP_LEVEL)
  include(provisioning/packaging/install.cmake)
  include(provisioning/packaging/package.cmake)
endif()
if(MAYFLY_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
