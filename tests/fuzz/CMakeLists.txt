# libFuzzer targets for the parsers; tests/fuzz/run builds and runs them.
if(NOT CMAKE_CXX_COMPILER_ID MATCHES Clang)
  message(FATAL_ERROR "MAYFLY_FUZZ needs clang; set CXX=clang++ in a new build folder")
endif()

# These are compiled again, with coverage and sanitizers, and stand in for the library's own.
set(parsers
  cli/config_file cli/config_keys cli/fixture_keys fixture/csv fixture/csv_layout fixture/facts
  fixture/listing fixture/sections fixture/spelling fixture/sql_lexer fixture/statement
  fixture/text_reader fixture/values fixture/version fixture/yaml fixture/yaml_value)
list(TRANSFORM parsers REPLACE ".+" "${PROJECT_SOURCE_DIR}/harness/\\0.cpp")
add_library(fuzzed OBJECT ${parsers})
target_link_libraries(fuzzed PUBLIC mayfly_core)
target_compile_options(fuzzed PUBLIC -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)
target_compile_definitions(fuzzed PUBLIC _GLIBCXX_ASSERTIONS)
target_link_options(fuzzed PUBLIC -fsanitize=fuzzer,address,undefined)

add_custom_target(fuzzers)
foreach(name csv names sql values yaml)
  add_executable(fuzz_${name} ${name}.cpp)
  target_link_libraries(fuzz_${name} PRIVATE fuzzed)
  add_dependencies(fuzzers fuzz_${name})
endforeach()
