# libFuzzer targets for the parsers, one for each source file here. tests/fuzz/run builds and runs them.
if(NOT CMAKE_CXX_COMPILER_ID MATCHES Clang)
  message(FATAL_ERROR "MAYFLY_FUZZ needs clang; set CXX=clang++-22 in a new build folder")
endif()

target_compile_options(mayfly_core PUBLIC -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)
target_compile_definitions(mayfly_core PUBLIC _GLIBCXX_ASSERTIONS)
target_link_options(mayfly_core PUBLIC -fsanitize=address,undefined)

add_custom_target(fuzzers)
file(GLOB targets CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS targets)
  cmake_path(GET source STEM name)
  add_executable(fuzz_${name} ${source})
  target_link_libraries(fuzz_${name} PRIVATE mayfly_core)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers fuzz_${name})
endforeach()
