include(${CMAKE_CURRENT_LIST_DIR}/mayfly-targets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/mayfly-tests.cmake)
