# find_package(hpcm [COMPONENTS Compilers MPI CUDA CUDAToolkit]): see docs/cmake.md.
if(CMAKE_VERSION VERSION_LESS 3.21)
  set(hpcm_FOUND FALSE)
  set(hpcm_NOT_FOUND_MESSAGE "hpcm needs CMake 3.21 or later")
  return()
endif()
# In a project that asks for a very old CMake, find_package would let our policies out.
cmake_policy(PUSH)
cmake_policy(VERSION 3.21)

get_filename_component(_hpcm_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." REALPATH)
set_property(GLOBAL PROPERTY HPCM_PREFIX "${_hpcm_prefix}")
include("${CMAKE_CURRENT_LIST_DIR}/Settings.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/PreBuild.cmake")

if(hpcm_FIND_COMPONENTS)
  include("${CMAKE_CURRENT_LIST_DIR}/Compilers.cmake")
endif()
include("${CMAKE_CURRENT_LIST_DIR}/Runtime.cmake")
foreach(_hpcm_component IN LISTS hpcm_FIND_COMPONENTS)
  if(_hpcm_component MATCHES "^(MPI|CUDA|CUDAToolkit)$")
    include("${CMAKE_CURRENT_LIST_DIR}/modules/Find${_hpcm_component}.cmake")
  elseif(NOT _hpcm_component STREQUAL "Compilers")
    set(hpcm_FOUND FALSE)
    set(hpcm_NOT_FOUND_MESSAGE "hpcm has no component '${_hpcm_component}'; it has Compilers, MPI, \
CUDA and CUDAToolkit")
  endif()
endforeach()
cmake_policy(POP)
