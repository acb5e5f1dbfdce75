find_program(HPCM_LIT lit PATHS "${LLVM_TOOLS_BINARY_DIR}" REQUIRED)
foreach(suite Analysis Checks Dialect Docs Driver Frontend Rewrite Transforms)
  add_test(NAME lit/${suite}
           COMMAND "${HPCM_LIT}" -sv -j1 "--param=build=${PROJECT_BINARY_DIR}"
                   "--param=llvm=${LLVM_TOOLS_BINARY_DIR}" "${CMAKE_CURRENT_SOURCE_DIR}/${suite}")
  set_tests_properties(lit/${suite} PROPERTIES TIMEOUT 600)
endforeach()
