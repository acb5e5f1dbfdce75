hpcm_add_tool(hpcm-opt hpcm-opt.cpp)
target_link_libraries(hpcm-opt PRIVATE hpcmTransforms)
target_precompile_headers(hpcm-opt REUSE_FROM hpcmDialect)
# A precompiled header serves only code that is compiled as it was.
set_target_properties(hpcm-opt PROPERTIES POSITION_INDEPENDENT_CODE OFF)
target_compile_options(hpcm-opt PRIVATE -fPIC)
