find_package(Python3 REQUIRED COMPONENTS Interpreter)

# Agreement, restarts and the format
add_executable(stepping_rank stepping_rank.cpp)
target_link_libraries(stepping_rank PRIVATE hpcm_checkpoint hpcm_ucx hpcm_headers)
add_executable(checkpoint_format_test agreement_test.cpp format_test.cpp output_ledger_test.cpp)
target_link_libraries(checkpoint_format_test PRIVATE hpcm_launcher GTest::gtest_main)
target_compile_options(checkpoint_format_test PRIVATE -O0)
add_test(NAME checkpoint.format COMMAND checkpoint_format_test)
foreach(name restart folder)
  add_test(NAME checkpoint.${name}
           COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py")
  set_tests_properties(checkpoint.${name} PROPERTIES TIMEOUT 180
    ENVIRONMENT "HPCM_RUN=$<TARGET_FILE:hpcm-run>;RANK=$<TARGET_FILE:stepping_rank>")
endforeach()

# The program's memory
add_executable(checkpoint_memory_test lifetimes_test.cpp memory_test.cpp)
target_link_libraries(checkpoint_memory_test PRIVATE hpcm_checkpoint_state GTest::gtest_main)
add_test(NAME checkpoint.memory COMMAND checkpoint_memory_test)
