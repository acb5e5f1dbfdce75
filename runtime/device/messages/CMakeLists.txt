# libhpcm_DEVICE_messages: kernels.cu for each device.
function(hpcm_add_message_kernels device source)
  add_library(hpcm_${device}_messages MODULE ${source})
  target_link_libraries(hpcm_${device}_messages PRIVATE hpcm_${device} ${ARGN})
  set_target_properties(hpcm_${device}_messages PROPERTIES
    LINKER_LANGUAGE CXX INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS hpcm_${device}_messages LIBRARY DESTINATION lib)
endfunction()

set_source_files_properties(kernels.cu PROPERTIES LANGUAGE CXX)
hpcm_add_message_kernels(cpu kernels.cu)
target_compile_definitions(hpcm_cpu_messages PRIVATE __HPCMCC__ HPCM_NO_CALL_SITES)
target_compile_options(hpcm_cpu_messages PRIVATE -fno-strict-aliasing)

# Messages can do without the kernels, so a GPU compiler that fails leaves the library empty.
function(hpcm_add_gpu_message_kernels device)
  set(object "${CMAKE_CURRENT_BINARY_DIR}/${device}.o")
  add_custom_command(OUTPUT "${object}"
    COMMAND "${CMAKE_COMMAND}" -E env HPCM_DEVICE=${device} HPCM_COMM=ucx
            "HPCM_HIP_ARCH=${HPCM_HIP_MESSAGE_TARGETS}" $<TARGET_FILE:hpcm-c++> -O2 -std=c++17 -I../..
            -DHPCM_NO_CALL_SITES -Xcompiler -fPIC -c kernels.cu -o "${object}"
            || "${CMAKE_C_COMPILER}" -c -x c /dev/null -o "${object}"
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    DEPENDS kernels.cu kernels.h ../../common/device_memory.h hpcm-c++ hpcm_${device}
    COMMENT "Building the kernels of messages for ${device}" VERBATIM)
  hpcm_add_message_kernels(${device} "${object}" ${ARGN})
endfunction()

if(TARGET hpcm_cuda)
  find_package(CUDAToolkit REQUIRED)
  hpcm_add_gpu_message_kernels(cuda CUDA::cudart)
endif()
if(TARGET hpcm_hip)
  hpcm_add_gpu_message_kernels(hip "${HPCM_HIP_LIBRARY}")
endif()
