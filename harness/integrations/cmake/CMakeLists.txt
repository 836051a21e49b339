# What the installed package offers, for a project that takes mayfly with FetchContent.
add_executable(mayfly::mayfly ALIAS mayfly)

add_library(mayfly_client INTERFACE)
add_library(mayfly::client ALIAS mayfly_client)
set_target_properties(mayfly_client PROPERTIES EXPORT_NAME client)
target_compile_features(mayfly_client INTERFACE cxx_std_17)
target_include_directories(mayfly_client
  INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/harness/integrations/cpp>)

include(mayfly-tests.cmake)
