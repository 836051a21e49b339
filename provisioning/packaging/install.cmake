include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(integrations ${PROJECT_SOURCE_DIR}/harness/integrations)
set(package_folder ${CMAKE_INSTALL_DATADIR}/cmake/mayfly)

install(TARGETS mayfly mayfly_client EXPORT mayfly-targets
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT mayfly-targets NAMESPACE mayfly:: DESTINATION ${package_folder})
write_basic_package_version_file(mayfly-config-version.cmake
  COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
install(FILES ${integrations}/cmake/mayfly-config.cmake ${integrations}/cmake/mayfly-tests.cmake
  ${PROJECT_BINARY_DIR}/mayfly-config-version.cmake DESTINATION ${package_folder})

# Installs what there is of a source folder, without what building or testing left in it.
function(install_sources folder destination)
  if(EXISTS ${folder})
    install(DIRECTORY ${folder} DESTINATION ${destination}
      REGEX "/(node_modules|__pycache__|build|[^/]*\\.egg-info|\\.[^/]*)$" EXCLUDE)
  endif()
endfunction()

install_sources(${integrations}/cpp/mayfly ${CMAKE_INSTALL_INCLUDEDIR})
install_sources(${integrations}/python ${CMAKE_INSTALL_DATADIR}/mayfly)
install_sources(${integrations}/node ${CMAKE_INSTALL_DATADIR}/mayfly)
install_sources(${PROJECT_SOURCE_DIR}/fixtures ${CMAKE_INSTALL_DATADIR}/mayfly)
install_sources(${PROJECT_SOURCE_DIR}/docs ${CMAKE_INSTALL_DOCDIR})
install(FILES README.md CHANGELOG.md DESTINATION ${CMAKE_INSTALL_DOCDIR} OPTIONAL)

set(MAYFLY_NATIVE_PROGRAM $<TARGET_FILE:mayfly> CACHE STRING
  "A mayfly that runs on this machine, where the built one is for another processor")

# Installs the output of `mayfly generate KIND`. It is made while installing, so that building the
# one target `mayfly` is enough.
function(install_generated kind folder name)
  if(name MATCHES "\\.gz$")
    set(filter "COMMAND gzip -9n")
  endif()
  string(CONFIGURE [=[
    string(RANDOM LENGTH 12 draft)
    set(draft "@PROJECT_BINARY_DIR@/generated-${draft}")
    execute_process(COMMAND "@MAYFLY_NATIVE_PROGRAM@" generate @kind@ @filter@
      OUTPUT_FILE "${draft}" COMMAND_ERROR_IS_FATAL ANY)
    cmake_path(APPEND folder "${CMAKE_INSTALL_PREFIX}" "@folder@")
    file(INSTALL DESTINATION "${folder}" TYPE FILE RENAME @name@ FILES "${draft}")
    file(REMOVE "${draft}")
    unset(folder)]=] code @ONLY)
  install(CODE "${code}")
endfunction()

install_generated(man ${CMAKE_INSTALL_MANDIR}/man1 mayfly.1.gz)
install_generated(bash ${CMAKE_INSTALL_DATADIR}/bash-completion/completions mayfly)
install_generated(fish ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d mayfly.fish)
# Below /usr, Debian's zsh reads only the second of these.
install_generated(zsh ${CMAKE_INSTALL_DATADIR}/zsh/site-functions _mayfly)
install_generated(zsh ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions _mayfly)
