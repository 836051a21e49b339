set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_PACKAGE_CONTACT "mayfly <mayfly@localhost>" CACHE STRING "The package's maintainer")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "real, seeded, throwaway PostgreSQL for test suites")
set(CPACK_PACKAGE_DESCRIPTION "\
mayfly starts a PostgreSQL server on tmpfs or disk from a cached snapshot of
your fixtures, gives each test a fresh database, and removes everything
afterwards. It also measures whether RAM shortens a suite.")

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
# libpq is opened at run time, so dpkg-shlibdeps does not see it. Any one server will do.
set(servers "postgresql (>= 13)")
foreach(major RANGE 13 18)
  string(APPEND servers " | postgresql-${major}")
endforeach()
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libpq5, ${servers}")
if(MAYFLY_PORTABLE)
  string(PREPEND CPACK_DEBIAN_PACKAGE_DEPENDS "libc6 (>= 2.28), ")
else()
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
endif()

include(CPack)
