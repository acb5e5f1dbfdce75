# `cpack` in the build folder makes a .deb of all that `cmake --install` installs.
find_package(Boost CONFIG REQUIRED COMPONENTS context)
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The hpc-migrate maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Migrates MPI and CUDA programs to a portable runtime")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "g++, make, libucx0, libboost-context${Boost_VERSION}")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cmake, libthrust-dev, hipcc")
# The GPU libraries are left out, since only their own devices need them.
if(TARGET hpc-migrate)
  string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS
         ", libllvm22, libclang-cpp22, libmlir-22, libclang-common-22-dev, libomp-22-dev")
  set(CPACK_DEBIAN_PACKAGE_CONFLICTS hpcm-runtime)
  set(CPACK_DEBIAN_PACKAGE_PROVIDES hpcm-runtime)
endif()
include(CPack)
