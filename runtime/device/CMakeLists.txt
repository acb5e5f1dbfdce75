set(generated "${CMAKE_CURRENT_BINARY_DIR}/generated")
hpcm_expand_api(backends "${generated}")
find_package(Threads REQUIRED)

# The library hpcm_NAME: the shared layer, compiled against one back end's types, and that back end.
function(hpcm_add_device name)
  string(TOUPPER ${name} upper)
  add_library(hpcm_${name} SHARED
    "${generated}/entries.cpp" shared/allocations.cpp shared/devices.cpp shared/errors.cpp
    shared/memory.cpp shared/streams.cpp ${ARGN})
  target_compile_definitions(hpcm_${name}
    PUBLIC HPCM_DEVICE_${upper} PRIVATE HPCM_BUILDING_RUNTIME HPCM_NO_CALL_SITES)
  target_include_directories(hpcm_${name} PRIVATE "${generated}")
  target_link_libraries(hpcm_${name} PUBLIC hpcm_common PRIVATE Threads::Threads)
  target_link_options(hpcm_${name} PRIVATE LINKER:--no-undefined)
  set_target_properties(hpcm_${name} PROPERTIES
    CXX_VISIBILITY_PRESET hidden INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS hpcm_${name} LIBRARY DESTINATION lib)
endfunction()

find_package(Boost 1.69 REQUIRED COMPONENTS context)
hpcm_add_device(cpu
  cpu/block.cpp cpu/copies.cpp cpu/cores.cpp cpu/error_text.cpp cpu/fibers.cpp cpu/launch.cpp
  cpu/memory.cpp cpu/pool.cpp cpu/properties.cpp cpu/streams.cpp cpu/trace.cpp)
target_link_libraries(hpcm_cpu PRIVATE Boost::context)

option(HPCM_CUDA "Build the cuda device if a CUDA toolkit is installed" ON)
if(HPCM_CUDA)
  find_package(CUDAToolkit 12.0 QUIET)
endif()
if(CUDAToolkit_FOUND AND CUDAToolkit_NVCC_EXECUTABLE)
  hpcm_add_device(cuda "${generated}/cuda_calls.cpp" cuda/backend.cpp)
  target_link_libraries(hpcm_cuda PRIVATE CUDA::cudart ${CMAKE_DL_LIBS})

  # The wrappers must use the toolkit that the library was built with.
  list(GET CUDAToolkit_INCLUDE_DIRS 0 include)
  get_filename_component(libraries "${CUDA_cudart_LIBRARY}" DIRECTORY)
  set_property(GLOBAL PROPERTY HPCM_NVCC "${CUDAToolkit_NVCC_EXECUTABLE}")
  set_property(GLOBAL PROPERTY HPCM_TOOLKIT_INCLUDE "${include}")
  set_property(GLOBAL PROPERTY HPCM_TOOLKIT_LIB "${libraries}")
else()
  message(STATUS "No CUDA toolkit: building without the cuda device")
endif()
