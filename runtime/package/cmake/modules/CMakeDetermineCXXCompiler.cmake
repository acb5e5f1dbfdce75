# Puts the wrapper in front of the compiler that CMake would have chosen.
if(NOT CMAKE_CXX_COMPILER)
  set(CMAKE_CXX_COMPILER "$ENV{CXX}")
endif()
_hpcm_replace_compiler(CXX "${HPCM_CXX_COMPILER}")
include("${CMAKE_ROOT}/Modules/CMakeDetermineCXXCompiler.cmake")
