# CTest tests that share a server, each in a fresh database.
#
#   mayfly_add_test(NAME name COMMAND command...
#                   [FIXTURES path...] [CONFIG mayfly.yaml] [OPTIONS option...] [SERVER name]
#                   [SHARED_DATABASE] [WORKING_DIRECTORY folder])
#
# Tests that ask for the same server get the same one. Paths are relative to the current source
# folder, whose mayfly.yaml is read unless CONFIG names another file.

cmake_policy(VERSION 3.22)

# Registers the tests that start and stop a server. `state` is the server's name for mayfly.
function(_mayfly_add_server label state options)
  add_test(NAME ${label}.start
    COMMAND mayfly::mayfly start --name ${state} --replace --format none --idle-timeout 30min
            ${options}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  add_test(NAME ${label}.stop COMMAND mayfly::mayfly stop --name ${state})
  set_tests_properties(${label}.start PROPERTIES FIXTURES_SETUP ${label})
  set_tests_properties(${label}.stop PROPERTIES FIXTURES_CLEANUP ${label})
endfunction()

function(mayfly_add_test)
  cmake_parse_arguments(PARSE_ARGV 0 arg
    "SHARED_DATABASE" "NAME;CONFIG;SERVER;WORKING_DIRECTORY" "COMMAND;FIXTURES;OPTIONS")
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "mayfly_add_test: unknown argument ${arg_UNPARSED_ARGUMENTS}")
  endif()
  if(NOT DEFINED arg_NAME OR NOT DEFINED arg_COMMAND)
    message(FATAL_ERROR "mayfly_add_test needs NAME and COMMAND")
  endif()

  set(options "${arg_OPTIONS}")
  if(DEFINED arg_CONFIG)
    list(APPEND options --config "${arg_CONFIG}")
  endif()
  foreach(fixture IN LISTS arg_FIXTURES)
    list(APPEND options --fixture "${fixture}")
  endforeach()

  # The label depends on the project alone; the state name on the build tree too, so that two trees
  # can be tested at once.
  file(RELATIVE_PATH folder ${CMAKE_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
  string(SHA1 wish "${folder}\n${options}")
  string(SUBSTRING ${wish} 0 8 wish)
  set(label mayfly.${wish})
  if(DEFINED arg_SERVER)
    set(label mayfly.${arg_SERVER})
  endif()
  string(SHA1 state "${CMAKE_BINARY_DIR}\n${label}")
  string(SUBSTRING ${state} 0 16 state)
  set(state ctest-${state})

  get_property(known GLOBAL PROPERTY _mayfly_wish_${state})
  if("${known}" STREQUAL "")
    set_property(GLOBAL PROPERTY _mayfly_wish_${state} ${wish})
    _mayfly_add_server(${label} ${state} "${options}")
  elseif(NOT "${options}" STREQUAL "" AND NOT known STREQUAL wish)
    message(FATAL_ERROR "mayfly_add_test: ${arg_NAME} gives the server ${arg_SERVER} other options "
      "than its first test did; leave them out, or name another SERVER")
  endif()

  set(fresh --fresh)
  if(arg_SHARED_DATABASE)
    set(fresh "")
  endif()
  if(NOT DEFINED arg_WORKING_DIRECTORY)
    set(arg_WORKING_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  endif()
  # Each word goes in brackets, which keep empty words and semicolons as they are.
  set(words "")
  foreach(word IN LISTS arg_COMMAND)
    if(words STREQUAL "" AND TARGET "${word}")
      set(word "$<TARGET_FILE:${word}>")
    endif()
    string(APPEND words " [=====[${word}]=====]")
  endforeach()
  cmake_language(EVAL CODE "
    add_test(NAME \"\${arg_NAME}\" WORKING_DIRECTORY \"\${arg_WORKING_DIRECTORY}\"
      COMMAND mayfly::mayfly exec --name ${state} ${fresh} -- ${words})")
  set_tests_properties("${arg_NAME}" PROPERTIES FIXTURES_REQUIRED ${label})
endfunction()
