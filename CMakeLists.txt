cmake_minimum_required(VERSION 3.25)
project(hpc-migrate VERSION 0.1.0 LANGUAGES C CXX)

include(runtime/cmake/BuildSettings.cmake)
add_subdirectory(runtime)

include(cmake/Compiler.cmake)
add_subdirectory(lib)

if(HPCM_TESTS)
  add_subdirectory(test/unit)
endif()
