find_package(doctest REQUIRED)
find_package(nlohmann_json REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} support/*.cpp)
file(GLOB_RECURSE suites CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
  unit/*_test.cpp integration/*_test.cpp cli/*_test.cpp)

# With Clang, doctest includes <ciso646>, and the C++ library warns of that.
add_compile_options($<$<CXX_COMPILER_ID:Clang>:-Wno-cpp>)

set(skip_status 77)
add_executable(mayfly_tests ${sources} ${suites})
add_dependencies(mayfly_tests mayfly)
mayfly_compile_by_folder(mayfly_tests ${sources} ${suites})
target_precompile_headers(mayfly_tests PRIVATE ${mayfly_common_headers} <random>
  <doctest/doctest.h>)
set_source_files_properties(support/main.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON
  COMPILE_DEFINITIONS MAYFLY_SKIP_STATUS=${skip_status})
target_include_directories(mayfly_tests PRIVATE .)
# The tests spend their time in mayfly and PostgreSQL, so optimising them only slows the build.
target_compile_options(mayfly_tests PRIVATE -O0)
target_link_libraries(mayfly_tests PRIVATE mayfly_core doctest::doctest nlohmann_json::nlohmann_json)
set_source_files_properties(support/paths.cpp PROPERTIES COMPILE_DEFINITIONS
  "MAYFLY_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\";MAYFLY_BUILD_DIR=\"${PROJECT_BINARY_DIR}\"")

find_package(PkgConfig REQUIRED)
pkg_check_modules(libpq REQUIRED IMPORTED_TARGET libpq)
add_executable(notes_example ../harness/integrations/examples/notes.cpp)
target_include_directories(notes_example PRIVATE ../harness/integrations/cpp)
target_compile_options(notes_example PRIVATE -O0)
target_link_libraries(notes_example PRIVATE doctest::doctest PkgConfig::libpq)
set_target_properties(notes_example PROPERTIES CXX_STANDARD 17)

add_executable(cycles benchmarks/cycles.cpp)
target_link_libraries(cycles PRIVATE mayfly_core)

# One CTest test for each file.
foreach(suite IN LISTS suites)
  string(REGEX REPLACE "_test\\.cpp$" "" name ${suite})
  add_test(NAME ${name} COMMAND mayfly_tests --source-file=*/${suite})
  set_tests_properties(${name} PROPERTIES TIMEOUT 600 SKIP_RETURN_CODE ${skip_status})
endforeach()

if(MAYFLY_FUZZ)
  add_subdirectory(fuzz)
endif()
