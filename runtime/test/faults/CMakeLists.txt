find_package(Threads REQUIRED)

add_executable(faulty_rank faulty_rank.c)
target_link_libraries(faulty_rank PRIVATE hpcm_ucx Threads::Threads)

add_executable(faults_test faults_test.cpp watch_test.cpp)
target_link_libraries(faults_test PRIVATE hpcm_launcher GTest::gtest_main)
target_compile_options(faults_test PRIVATE -O0)
target_compile_definitions(faults_test PRIVATE HPCM_RUN="$<TARGET_FILE:hpcm-run>"
                                               SCRIPTED_RANK="$<TARGET_FILE:faulty_rank>")
add_dependencies(faults_test hpcm-run faulty_rank)

foreach(suite Deadlock Buffering Flow Freeze Container Watch)
  string(TOLOWER faults.${suite} name)
  add_test(NAME ${name} COMMAND faults_test --gtest_filter=${suite}.*)
  set_tests_properties(${name} PROPERTIES TIMEOUT 180)
endforeach()
