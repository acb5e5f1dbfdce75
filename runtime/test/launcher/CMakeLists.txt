add_executable(scripted_rank scripted_rank.c)
target_link_libraries(scripted_rank PRIVATE hpcm_ucx)

add_executable(launcher_test job_test.cpp logic_test.cpp)
target_link_libraries(launcher_test PRIVATE hpcm_launcher GTest::gtest_main)
target_compile_options(launcher_test PRIVATE -O0)
target_compile_definitions(launcher_test PRIVATE HPCM_RUN="$<TARGET_FILE:hpcm-run>"
                                                 SCRIPTED_RANK="$<TARGET_FILE:scripted_rank>")
add_dependencies(launcher_test hpcm-run scripted_rank)

add_test(NAME launcher COMMAND launcher_test)
set_tests_properties(launcher PROPERTIES TIMEOUT 120)
