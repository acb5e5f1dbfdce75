find_package(Python3 REQUIRED COMPONENTS Interpreter)

add_executable(stateful_rank stateful_rank.cpp file_scenarios.cpp hidden_scenarios.cpp)
target_link_libraries(stateful_rank PRIVATE hpcm_checkpoint hpcm_ucx)
add_dependencies(stateful_rank hpcm-run)
add_test(NAME checkpoint.state
         COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/state_test.py")
set_tests_properties(checkpoint.state PROPERTIES TIMEOUT 180
  ENVIRONMENT "HPCM_RUN=$<TARGET_FILE:hpcm-run>;RANK=$<TARGET_FILE:stateful_rank>")

add_executable(device_state_test device_state_test.cpp)
target_link_libraries(device_state_test PRIVATE hpcm_cpu GTest::gtest_main)
foreach(strict 0 1)
  add_test(NAME checkpoint.device-strict-${strict} COMMAND device_state_test)
  set_tests_properties(checkpoint.device-strict-${strict} PROPERTIES
    TIMEOUT 60 ENVIRONMENT HPCM_CPU_STRICT=${strict})
endforeach()
