set(generated "${CMAKE_CURRENT_BINARY_DIR}/generated")
hpcm_expand_api(backends "${generated}")
hpcm_expand_api(toolkit "${generated}")

# The library hpcm_NAME: the shared layer, compiled against one back end's types, and that back end.
function(hpcm_add_device name)
  string(TOUPPER ${name} upper)
  add_library(hpcm_${name} SHARED
    "${generated}/entries.cpp" shared/allocations.cpp shared/devices.cpp shared/errors.cpp
    shared/memory.cpp shared/nvml.cpp shared/nvtx.cpp shared/resources.cpp shared/streams.cpp
    shared/handles.cpp shared/state.cpp
    shared/optimized_copies.cpp shared/texture_references.cpp
    messages/memory.cpp messages/queue.cpp messages/sharing.cpp
    ${name}/messages.cpp ${ARGN})
  target_compile_definitions(hpcm_${name}
    PUBLIC HPCM_DEVICE_${upper} PRIVATE HPCM_BUILDING_RUNTIME HPCM_NO_CALL_SITES)
  target_include_directories(hpcm_${name} PRIVATE "${generated}")
  target_link_libraries(hpcm_${name} PUBLIC hpcm_common PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
  # Clang leaves a sanitizer's own symbols to the program.
  if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
    target_link_options(hpcm_${name} PRIVATE LINKER:--no-undefined)
  endif()
  set_target_properties(hpcm_${name} PROPERTIES
    CXX_VISIBILITY_PRESET hidden INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS hpcm_${name} LIBRARY DESTINATION lib)
endfunction()

find_package(Boost 1.69 CONFIG REQUIRED COMPONENTS context)
hpcm_add_device(cpu
  cpu/block.cpp cpu/copies.cpp cpu/cores.cpp cpu/error_text.cpp cpu/fibers.cpp cpu/launch.cpp
  cpu/memory.cpp cpu/pool.cpp cpu/properties.cpp cpu/streams.cpp cpu/trace.cpp)
target_sources(hpcm_cpu PRIVATE
  cpu/graphs.cpp cpu/kernel_addresses.cpp cpu/tuning.cpp portable/arrays.cpp portable/textures.cpp)
target_sources(hpcm_cpu PRIVATE cpu/lanes.cpp cpu/sides.cpp cpu/sums.cpp cpu/deferred.cpp
  cpu/events.cpp cpu/strict_memory.cpp)
target_link_libraries(hpcm_cpu PRIVATE Boost::context)

option(HPCM_CUDA "Build the cuda device if a CUDA toolkit is installed" ON)
if(HPCM_CUDA)
  find_package(CUDAToolkit 12.0 QUIET)
endif()
if(CUDAToolkit_FOUND AND CUDAToolkit_NVCC_EXECUTABLE)
  hpcm_add_device(cuda "${generated}/cuda_calls.cpp" cuda/backend.cpp shared/launch_times.cpp)
  target_sources(hpcm_cuda PRIVATE "${generated}/toolkit_calls.cpp")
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

option(HPCM_HIP "Build the hip device if HIP is installed" ON)
if(HPCM_HIP)
  set(rocm HINTS ENV ROCM_PATH PATHS /opt/rocm)
  find_program(HPCM_HIPCC_PROGRAM hipcc ${rocm} PATH_SUFFIXES bin)
  find_path(HPCM_HIP_HEADERS hip/hip_runtime_api.h ${rocm} PATH_SUFFIXES include)
  find_library(HPCM_HIP_LIBRARY amdhip64 ${rocm} PATH_SUFFIXES lib)
endif()
if(HPCM_HIP AND HPCM_HIPCC_PROGRAM AND HPCM_HIP_HEADERS AND HPCM_HIP_LIBRARY)
  hpcm_expand_api(hip "${generated}")
  hpcm_expand_api(hip_vectors "${HPCM_INCLUDE_DIR}")
  # As on cpu, errors have CUDA's names and no profiler listens.
  hpcm_add_device(hip "${generated}/hip_calls.cpp" cpu/error_text.cpp cpu/trace.cpp
    hip/errors.cpp hip/memory.cpp hip/properties.cpp hip/streams.cpp shared/launch_times.cpp)
  target_sources(hpcm_hip PRIVATE hip/graphs.cpp portable/arrays.cpp portable/textures.cpp)
  file(STRINGS "${HPCM_HIP_HEADERS}/hip/hip_version.h" is_old REGEX "HIP_VERSION_MAJOR [1-5]$")
  set(targets gfx908,gfx90a)
  if(NOT is_old)
    string(APPEND targets ,gfx942)
  endif()
  set(HPCM_HIP_MESSAGE_TARGETS ${targets} CACHE STRING "The AMD GPUs that pack and reduce messages")
  set_property(SOURCE hip/messages.cpp PROPERTY
    COMPILE_DEFINITIONS "HPCM_HIP_MESSAGE_TARGETS=\"${HPCM_HIP_MESSAGE_TARGETS}\"")
  target_include_directories(hpcm_hip SYSTEM PRIVATE "${HPCM_HIP_HEADERS}")
  target_link_libraries(hpcm_hip PRIVATE "${HPCM_HIP_LIBRARY}" ${CMAKE_DL_LIBS})

  get_filename_component(libraries "${HPCM_HIP_LIBRARY}" DIRECTORY)
  set_property(GLOBAL PROPERTY HPCM_HIPCC "${HPCM_HIPCC_PROGRAM}")
  set_property(GLOBAL PROPERTY HPCM_HIP_INCLUDE "${HPCM_HIP_HEADERS}")
  set_property(GLOBAL PROPERTY HPCM_HIP_LIB "${libraries}")
else()
  message(STATUS "No HIP: building without the hip device")
endif()
