add_library(hpcm_wrapper STATIC
  checkpoint_sums.cpp cpu_compile.cpp cuda_compile.cpp device_variables.cpp driver.cpp
  gpu_targets.cpp hip_compile.cpp host_compile.cpp
  link.cpp preprocessed.cpp process.cpp sides.cpp toolchain.cpp unmigrated.cpp user_tokens.cpp)
target_link_libraries(hpcm_wrapper PUBLIC hpcm_command_line)
target_compile_definitions(hpcm_wrapper PRIVATE HPCM_VERSION_TEXT="${PROJECT_VERSION}" XXH_INLINE_ALL)
target_include_directories(hpcm_wrapper SYSTEM PRIVATE "${XXHASH_INCLUDE_DIR}")
foreach(setting HPCM_NVCC HPCM_TOOLKIT_INCLUDE HPCM_TOOLKIT_LIB HPCM_HIPCC HPCM_HIP_INCLUDE
                HPCM_HIP_LIB)
  get_property(value GLOBAL PROPERTY ${setting})
  set_property(SOURCE toolchain.cpp APPEND PROPERTY COMPILE_DEFINITIONS "${setting}=\"${value}\"")
endforeach()

hpcm_expand_api(old_names "${HPCM_PREFIX}/share/hpcm/old-names")
install(DIRECTORY "${HPCM_PREFIX}/share/hpcm/old-names" DESTINATION share/hpcm)

set(main "${PROJECT_SOURCE_DIR}/../tools/hpcm-cc/main.cpp")
hpcm_add_tool(hpcm-cc "${main}")
hpcm_add_tool(hpcm-c++ "${main}")
target_compile_definitions(hpcm-cc PRIVATE HPCM_LANGUAGE=C)
target_compile_definitions(hpcm-c++ PRIVATE HPCM_LANGUAGE=Cxx)
target_link_libraries(hpcm-cc PRIVATE hpcm_wrapper)
target_link_libraries(hpcm-c++ PRIVATE hpcm_wrapper)
