# libFuzzer targets for the parsers. Configure a build folder of its own:
#   CXX=clang++ cmake -B build-fuzz -DMAYFLY_FUZZ=ON -DMAYFLY_SANITIZE=address,undefined
# and run them with tests/fuzz/run.
if(NOT CMAKE_CXX_COMPILER_ID MATCHES Clang)
  message(FATAL_ERROR "MAYFLY_FUZZ needs clang; set CXX=clang++ in a new build folder")
endif()
target_compile_options(mayfly_core PRIVATE -fsanitize=fuzzer-no-link)
target_compile_definitions(mayfly_core PUBLIC _GLIBCXX_ASSERTIONS)
target_link_options(mayfly_core INTERFACE -fsanitize=fuzzer-no-link)

add_custom_target(fuzzers)
foreach(name csv names sql values yaml)
  add_executable(fuzz_${name} ${name}.cpp)
  target_link_libraries(fuzz_${name} PRIVATE mayfly_core)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers fuzz_${name})
endforeach()
