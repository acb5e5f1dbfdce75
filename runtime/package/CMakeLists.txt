# What other builds find us by: the CMake package and pkg-config.
include(CMakePackageConfigHelpers)

set(package "${HPCM_PREFIX}/lib/cmake/hpcm")
file(GLOB_RECURSE scripts CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/cmake" cmake/*)
foreach(script IN LISTS scripts)
  configure_file(cmake/${script} "${package}/${script}" COPYONLY)
endforeach()
# A later release serves every program that was written for an earlier one.
write_basic_package_version_file("${package}/hpcmConfigVersion.cmake"
                                 COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
configure_file(hpcm.pc.in "${HPCM_PREFIX}/lib/pkgconfig/hpcm.pc" @ONLY)
install(DIRECTORY "${HPCM_PREFIX}/lib/cmake" "${HPCM_PREFIX}/lib/pkgconfig" DESTINATION lib)

if(HPCM_IS_EMBEDDED)
  include(Embedded.cmake)
endif()
