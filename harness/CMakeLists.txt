find_package(Boost 1.74 CONFIG REQUIRED)
if(MAYFLY_PORTABLE)
  include(${PROJECT_SOURCE_DIR}/provisioning/packaging/portable-libraries.cmake)
else()
  find_package(fmt REQUIRED)
endif()
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(nettle REQUIRED IMPORTED_TARGET nettle)
pkg_check_modules(yaml REQUIRED IMPORTED_TARGET yaml-cpp)
# Only the headers of these two: libpq is opened at run time, and xxHash is compiled in.
pkg_check_modules(headers REQUIRED libpq libxxhash)

# Each file in probe/libraries/ becomes a library of its own, which probe/ embeds in the program.
file(GLOB probes CONFIGURE_DEPENDS probe/libraries/*.cpp)
foreach(source IN LISTS probes)
  cmake_path(GET source STEM name)
  add_library(probe_${name} MODULE ${source})
  target_include_directories(probe_${name} PRIVATE .)
  target_include_directories(probe_${name} SYSTEM PRIVATE ${headers_INCLUDE_DIRS})
  target_compile_options(probe_${name} PRIVATE -O2 -fno-exceptions)
  target_link_options(probe_${name} PRIVATE -s LINKER:--as-needed)
  target_link_libraries(probe_${name} PRIVATE ${CMAKE_DL_LIBS})
  list(APPEND probe_targets probe_${name})
  list(APPEND probe_files ${CMAKE_CURRENT_BINARY_DIR}/libprobe_${name}.so)
endforeach()
file(GLOB embedding CONFIGURE_DEPENDS probe/*.cpp)
set_source_files_properties(${embedding} PROPERTIES OBJECT_DEPENDS "${probe_files}"
  COMPILE_DEFINITIONS MAYFLY_PROBE_FOLDER="${CMAKE_CURRENT_BINARY_DIR}")
set_source_files_properties(cli/parser/dispatch.cpp PROPERTIES
  COMPILE_DEFINITIONS MAYFLY_VERSION="${PROJECT_VERSION}")

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
list(FILTER sources EXCLUDE REGEX "^(main.cpp|integrations/|probe/libraries/)")
add_library(mayfly_core STATIC ${sources})
add_dependencies(mayfly_core ${probe_targets})
mayfly_compile_by_folder(mayfly_core ${sources})
target_precompile_headers(mayfly_core PRIVATE ${mayfly_common_headers})
target_include_directories(mayfly_core PUBLIC .)
target_include_directories(mayfly_core SYSTEM PRIVATE ${headers_INCLUDE_DIRS})
target_link_libraries(mayfly_core
  PUBLIC fmt::fmt Threads::Threads
  PRIVATE Boost::headers nlohmann_json::nlohmann_json PkgConfig::nettle PkgConfig::yaml
          ZLIB::ZLIB ${CMAKE_DL_LIBS})
if(MAYFLY_SANITIZE)
  # The vptr check needs a pipe, and gives false reports when a test leaves no descriptor for one.
  target_compile_options(mayfly_core PUBLIC
    -fsanitize=${MAYFLY_SANITIZE} -fno-sanitize=vptr -fno-sanitize-recover=all)
  target_link_options(mayfly_core PUBLIC -fsanitize=${MAYFLY_SANITIZE})
endif()

add_executable(mayfly main.cpp)
target_link_libraries(mayfly PRIVATE mayfly_core)
set_target_properties(mayfly PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
