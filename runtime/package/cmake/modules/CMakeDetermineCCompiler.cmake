# Puts the wrapper in front of the compiler that CMake would have chosen.
if(NOT CMAKE_C_COMPILER)
  set(CMAKE_C_COMPILER "$ENV{CC}")
endif()
_hpcm_replace_compiler(C "${HPCM_C_COMPILER}")
include("${CMAKE_ROOT}/Modules/CMakeDetermineCCompiler.cmake")
