add_custom_target(optimize_tests)
add_dependencies(optimize_tests hpcm-run hpcm_cpu_messages)
foreach(program copies deferring_rank halves random_windows)
  add_executable(optimize_${program} ${program}.c)
  set_target_properties(optimize_${program} PROPERTIES OUTPUT_NAME ${program})
  target_link_libraries(optimize_${program} PRIVATE hpcm_ucx Threads::Threads m)
  add_dependencies(optimize_tests optimize_${program})
endforeach()
target_link_libraries(optimize_copies PRIVATE hpcm_cpu)

add_executable(checkpointed_copies copies.c)
target_link_libraries(checkpointed_copies PRIVATE hpcm_checkpoint hpcm_ucx hpcm_cpu m)
target_link_options(checkpointed_copies PRIVATE LINKER:--no-as-needed)
add_dependencies(optimize_tests checkpointed_copies)

add_test(NAME optimize.jobs
         COMMAND "${Python3_EXECUTABLE}" -B "${CMAKE_CURRENT_SOURCE_DIR}/optimize_test.py")
set_tests_properties(optimize.jobs PROPERTIES TIMEOUT 300
  ENVIRONMENT_MODIFICATION "PATH=path_list_prepend:${HPCM_BIN_DIR};PATH=path_list_prepend:${CMAKE_CURRENT_BINARY_DIR}")
