cmake_minimum_required(VERSION 3.25)
project(hpc-migrate VERSION 0.1.0 LANGUAGES C CXX)

include(runtime/cmake/BuildSettings.cmake)
add_subdirectory(runtime)

include(runtime/cmake/ApiTable.cmake)
include(cmake/Compiler.cmake)
add_subdirectory(lib)
add_subdirectory(tools/hpc-migrate)
add_subdirectory(tools/hpcm-opt)

if(HPCM_TESTS)
  add_subdirectory(test/lit)
  add_subdirectory(test/unit)
  add_subdirectory(test/end-to-end)
  add_subdirectory(test/engines)
endif()

if(PROJECT_IS_TOP_LEVEL)
  include(runtime/package/Debian.cmake)
endif()
