# The toolchain file of the portable program. build-portable names the folders in the environment:
# conda-forge's GCC with its glibc 2.28, and Debian's static libraries for the same processor.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR $ENV{MAYFLY_ARCH})
set(CMAKE_CXX_COMPILER $ENV{MAYFLY_COMPILER}/bin/$ENV{MAYFLY_ARCH}-conda-linux-gnu-g++)
set(CMAKE_LIBRARY_ARCHITECTURE $ENV{MAYFLY_ARCH}-linux-gnu)

set(CMAKE_FIND_ROOT_PATH $ENV{MAYFLY_LIBRARIES})
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
foreach(kind INCLUDE LIBRARY PACKAGE)
  set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
endforeach()
set(libraries $ENV{MAYFLY_LIBRARIES}/usr/lib/${CMAKE_LIBRARY_ARCHITECTURE})
set(CMAKE_PREFIX_PATH /usr ${libraries}/cmake)
set(ENV{PKG_CONFIG_SYSROOT_DIR} $ENV{MAYFLY_LIBRARIES})
set(ENV{PKG_CONFIG_LIBDIR} ${libraries}/pkgconfig)

set(CMAKE_CXX_FLAGS_INIT "-fPIE -ffunction-sections -fdata-sections -fstack-protector-strong")
# conda-forge's own specs make a program look for libraries in the compiler's folder first. On
# another machine, anyone could create that folder.
set(linking "-specs=builtin.specs -static-libstdc++ -static-libgcc")
set(CMAKE_EXE_LINKER_FLAGS_INIT "${linking} -pie -Wl,--gc-sections,-z,relro")
set(CMAKE_MODULE_LINKER_FLAGS_INIT "${linking} -Wl,--exclude-libs,ALL")
set(MAYFLY_PORTABLE ON)
