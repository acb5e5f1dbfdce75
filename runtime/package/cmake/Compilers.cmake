# Has the wrappers compile and link all that follows in this folder. The modules take effect when
# project() or enable_language() looks for a compiler, and so after any toolchain file.
list(REMOVE_ITEM CMAKE_MODULE_PATH "${CMAKE_CURRENT_LIST_DIR}/modules")
list(PREPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_LIST_DIR}/modules")

# CMake discards its cache if the compiler there is not the one in use.
macro(_hpcm_replace_compiler language wrapper)
  _hpcm_wrap_compiler(${language} "${CMAKE_${language}_COMPILER}")
  set(CMAKE_${language}_COMPILER "${wrapper}" CACHE FILEPATH "The ${language} compiler" FORCE)
  set(CMAKE_${language}_COMPILER "${wrapper}")
endmacro()

get_property(_hpcm_languages GLOBAL PROPERTY ENABLED_LANGUAGES)
foreach(_hpcm_language IN ITEMS C CXX CUDA)
  string(REPLACE CUDA CXX _hpcm_wrapper HPCM_${_hpcm_language}_COMPILER)
  set(_hpcm_wrapper "${${_hpcm_wrapper}}")
  if(NOT _hpcm_language IN_LIST _hpcm_languages)
    if(CMAKE_${_hpcm_language}_COMPILER OR _hpcm_language STREQUAL "CUDA")
      _hpcm_replace_compiler(${_hpcm_language} "${_hpcm_wrapper}")
    endif()
  elseif(NOT CMAKE_${_hpcm_language}_COMPILER STREQUAL _hpcm_wrapper)
    # An enclosing project has chosen already.
    _hpcm_wrap_compiler(${_hpcm_language} "${CMAKE_${_hpcm_language}_COMPILER}")
    set(CMAKE_${_hpcm_language}_COMPILER_LAUNCHER "${_hpcm_wrapper}" --instead-of)
    set(CMAKE_${_hpcm_language}_LINKER_LAUNCHER "${_hpcm_wrapper}" --instead-of)
  endif()
endforeach()

_hpcm_back_end_macros(_hpcm_macros)
add_compile_definitions(${_hpcm_macros})

# find_library() and find_path() find what the wrappers stand in for. The wrappers drop these files.
foreach(_hpcm_name IN ITEMS mpi mpi_cxx mpicxx mpich cudart nvToolsExt nvidia-ml)
  file(CONFIGURE OUTPUT "${CMAKE_BINARY_DIR}/hpcm/lib/lib${_hpcm_name}.so" CONTENT "/* hpcm */\n")
endforeach()
foreach(_hpcm_name IN ITEMS mpi.h cuda.h cuda_runtime.h cuda_runtime_api.h nvToolsExt.h)
  file(CONFIGURE OUTPUT "${CMAKE_BINARY_DIR}/hpcm/include/${_hpcm_name}"
       CONTENT "#include_next <${_hpcm_name}>\n")
endforeach()
if(NOT "${CMAKE_BINARY_DIR}/hpcm" IN_LIST CMAKE_PREFIX_PATH)
  list(PREPEND CMAKE_PREFIX_PATH "${CMAKE_BINARY_DIR}/hpcm")
endif()
