find_package(Boost 1.74 CONFIG REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(nettle REQUIRED IMPORTED_TARGET nettle)
pkg_check_modules(yaml REQUIRED IMPORTED_TARGET yaml-cpp)
# Only the headers of these two: libpq is opened at run time, and xxHash is compiled in.
pkg_check_modules(headers REQUIRED libpq libxxhash)

add_library(initdb_shim MODULE postgres/initdb_shim.cpp)
target_link_options(initdb_shim PRIVATE -s LINKER:--as-needed)
set(shim ${CMAKE_CURRENT_BINARY_DIR}/libinitdb_shim.so)
set_source_files_properties(postgres/initdb.cpp PROPERTIES
  OBJECT_DEPENDS ${shim} COMPILE_DEFINITIONS MAYFLY_INITDB_SHIM="${shim}")
set_source_files_properties(cli/dispatch.cpp PROPERTIES
  COMPILE_DEFINITIONS MAYFLY_VERSION="${PROJECT_VERSION}")

file(GLOB sources CONFIGURE_DEPENDS
  cli/*.cpp bench/*.cpp results/*.cpp sandbox/*.cpp sandbox/pool/*.cpp
  fixture/*.cpp postgres/*.cpp os/*.cpp)
list(FILTER sources EXCLUDE REGEX initdb_shim)
add_library(mayfly_core STATIC ${sources})
add_dependencies(mayfly_core initdb_shim)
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
