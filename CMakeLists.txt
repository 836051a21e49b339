# The guest of `vagrant up` and a CI runner build mayfly with what their distribution has.
option(MAYFLY_OLDER_TOOLS "Accept a distribution's own compiler and CMake" OFF)
set(mayfly_tools_remedy "mayfly needs GCC 16 (or Clang 22) and CMake 4.4. To build with older ones, \
pass -DMAYFLY_OLDER_TOOLS=ON to cmake, or set MAYFLY_OLDER_TOOLS=ON for provisioning/build.")
if(MAYFLY_OLDER_TOOLS)
  cmake_minimum_required(VERSION 3.22...4.4)
elseif(CMAKE_VERSION VERSION_LESS 4.4)
  message(FATAL_ERROR "This is CMake ${CMAKE_VERSION}. ${mayfly_tools_remedy}")
else()
  cmake_minimum_required(VERSION 4.4)
endif()
project(mayfly VERSION 0.3.0 LANGUAGES CXX
  DESCRIPTION "A real, seeded, throwaway PostgreSQL for test suites")

set(mayfly_least_GNU 16)
set(mayfly_least_Clang 22)
if(NOT MAYFLY_OLDER_TOOLS AND
   CMAKE_CXX_COMPILER_VERSION VERSION_LESS "${mayfly_least_${CMAKE_CXX_COMPILER_ID}}")
  message(FATAL_ERROR "${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_VERSION}. ${mayfly_tools_remedy}")
endif()

option(MAYFLY_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(MAYFLY_WERROR "Treat warnings as errors" OFF)
option(MAYFLY_UNITY "Compile the files of each folder as one" ON)
set(MAYFLY_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined or thread")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion
  -Wno-missing-field-initializers $<$<BOOL:${MAYFLY_WERROR}>:-Werror>)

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
