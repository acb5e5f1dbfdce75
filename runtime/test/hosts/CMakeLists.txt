find_package(Python3 REQUIRED COMPONENTS Interpreter)

add_executable(hosts_logic_test logic_test.cpp)
target_link_libraries(hosts_logic_test PRIVATE hpcm_launcher GTest::gtest_main)
target_compile_options(hosts_logic_test PRIVATE -O0)
add_test(NAME hosts.logic COMMAND hosts_logic_test)

add_executable(travelling_rank travelling_rank.cpp)
target_link_libraries(travelling_rank PRIVATE hpcm_checkpoint hpcm_ucx)
add_dependencies(travelling_rank hpcm-run scripted_rank)
foreach(name job load restart)
  add_test(NAME hosts.${name}
           COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/hosts_${name}_test.py")
  set_tests_properties(hosts.${name} PROPERTIES TIMEOUT 180 SKIP_RETURN_CODE 77 ENVIRONMENT
    "HPCM_RUN=$<TARGET_FILE:hpcm-run>;RANK=$<TARGET_FILE:travelling_rank>;SCRIPTED_RANK=$<TARGET_FILE:scripted_rank>")
endforeach()
