hpcm_add_tool(hpc-migrate hpc-migrate.cpp VerifyCommand.cpp)
target_link_libraries(hpc-migrate PRIVATE hpcmDriver hpcmVerify)
target_compile_definitions(hpc-migrate PRIVATE HPCM_VERSION="${PROJECT_VERSION}")
