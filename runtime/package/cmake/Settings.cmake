# The wrappers read their settings from the environment, and CMake keeps settings in its cache.
# Two scripts in the build folder join the two.
cmake_policy(VERSION 3.21)

function(_hpcm_setting name default help)
  if(NOT "$ENV{${name}}" STREQUAL "")
    set(default "$ENV{${name}}")
  endif()
  if(NOT DEFINED ${name})
    set(${name} "${default}" CACHE STRING "${help}")
  endif()
endfunction()
_hpcm_setting(HPCM_DEVICE "${HPCM_DEFAULT_DEVICE}" "cpu, cuda or hip; empty: the GPU that is present, else cpu")
_hpcm_setting(HPCM_COMM ucx "ucx, or mpi for the system's MPI")
_hpcm_setting(HPCM_CC "" "The C compiler that hpcm-cc runs")
_hpcm_setting(HPCM_CXX "" "The C++ compiler that hpcm-c++ runs")
_hpcm_setting(HPCM_MPICC "" "The C wrapper of the system's MPI")
_hpcm_setting(HPCM_HIP_ARCH "" "The AMD targets")

set(HPCM_C_COMPILER "${CMAKE_BINARY_DIR}/hpcm/bin/hpcm-cc" CACHE INTERNAL "")
set(HPCM_CXX_COMPILER "${CMAKE_BINARY_DIR}/hpcm/bin/hpcm-c++" CACHE INTERNAL "")

function(_hpcm_quote result text)
  string(REPLACE "'" "'\\''" text "${text}")
  set(${result} "'${text}'" PARENT_SCOPE)
endfunction()

function(_hpcm_write_compilers)
  get_property(prefix GLOBAL PROPERTY HPCM_PREFIX)
  set(exports "")
  foreach(name IN ITEMS HPCM_DEVICE HPCM_COMM HPCM_CC HPCM_CXX HPCM_MPICC HPCM_HIP_ARCH)
    if(NOT "${${name}}" STREQUAL "")
      _hpcm_quote(value "${${name}}")
      string(APPEND exports "export ${name}=${value}\n")
    endif()
  endforeach()
  foreach(name IN ITEMS hpcm-cc hpcm-c++)
    _hpcm_quote(wrapper "${prefix}/bin/${name}")
    file(CONFIGURE OUTPUT "${CMAKE_BINARY_DIR}/hpcm/bin/${name}" @ONLY CONTENT [[#!/bin/sh
# As a launcher, this is given the compiler that it stands in for.
[ "$1" != --instead-of ] || shift 2
@exports@exec @wrapper@ "$@"
]])
    file(CHMOD "${CMAKE_BINARY_DIR}/hpcm/bin/${name}" PERMISSIONS OWNER_READ OWNER_WRITE
         OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
  endforeach()
endfunction()

# Has the wrapper run the compiler that the user chose for LANGUAGE, unless that is a wrapper too.
function(_hpcm_wrap_compiler language compiler)
  string(REGEX REPLACE "_C$" "_CC" setting HPCM_${language})
  if(language STREQUAL "CUDA")
    return()
  elseif(compiler MATCHES "(^|/)mpi[^/]*$")
    if(NOT HPCM_MPICC)
      set(HPCM_MPICC "${compiler}" CACHE STRING "The C wrapper of the system's MPI" FORCE)
    endif()
  elseif(compiler AND NOT compiler MATCHES "(^|/)(hpcm-c|nvcc)[^/]*$" AND NOT ${setting})
    if(EXISTS "${compiler}" AND compiler MATCHES " ")
      _hpcm_quote(compiler "${compiler}")
    endif()
    string(REPLACE ";" " " compiler "${compiler}")
    set(${setting} "${compiler}" CACHE STRING "The compiler that the wrapper runs" FORCE)
  endif()
  _hpcm_write_compilers()
endfunction()

# Macros that the wrappers define anyway. On the command line, a change of them rebuilds everything.
function(_hpcm_back_end_macros result)
  set(macros "")
  if(HPCM_DEVICE)
    string(TOUPPER "HPCM_DEVICE_${HPCM_DEVICE}" macros)
  endif()
  if(HPCM_COMM STREQUAL "mpi")
    list(APPEND macros HPCM_COMM_MPI)
  endif()
  set(${result} "${macros}" PARENT_SCOPE)
endfunction()

_hpcm_write_compilers()
