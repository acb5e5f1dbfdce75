add_test(NAME engines/ray/cluster
         COMMAND "${Python3_EXECUTABLE}" -B "${CMAKE_CURRENT_SOURCE_DIR}/ray_test.py")
add_test(NAME engines/ray/refusals
         COMMAND "${Python3_EXECUTABLE}" -B "${CMAKE_CURRENT_SOURCE_DIR}/ray_refusals_test.py")
foreach(version 1 2)
  add_test(NAME engines/ray/autoscaler-${version}
           COMMAND "${Python3_EXECUTABLE}" -B "${CMAKE_CURRENT_SOURCE_DIR}/ray_autoscaler_test.py"
                   ${version})
endforeach()
set_tests_properties(engines/ray/cluster engines/ray/refusals engines/ray/autoscaler-1
                     engines/ray/autoscaler-2 PROPERTIES
                     TIMEOUT 900 SKIP_RETURN_CODE 77
                     ENVIRONMENT_MODIFICATION "PATH=path_list_prepend:${HPCM_BIN_DIR}")
set_tests_properties(engines/ray/cluster PROPERTIES PROCESSORS 2)
