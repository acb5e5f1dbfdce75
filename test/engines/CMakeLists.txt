find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)

function(hpcm_add_engine_test name script fixture_role)
  add_test(NAME engines/${name}
           COMMAND "${Python3_EXECUTABLE}" -B "${CMAKE_CURRENT_SOURCE_DIR}/${script}")
  set_tests_properties(engines/${name} PROPERTIES TIMEOUT 600 SKIP_RETURN_CODE 77
                       FIXTURES_${fixture_role} engine-programs
                       ENVIRONMENT "ENGINE_TEST_PROGRAMS=${CMAKE_CURRENT_BINARY_DIR}/programs"
                       ENVIRONMENT_MODIFICATION "PATH=path_list_prepend:${HPCM_BIN_DIR}")
endfunction()

hpcm_add_engine_test(programs programs.py SETUP)
hpcm_add_engine_test(mpirun mpirun_test.py REQUIRED)
hpcm_add_engine_test(slurm slurm_test.py REQUIRED)
hpcm_add_engine_test(kubernetes kubernetes_test.py REQUIRED)
set_tests_properties(engines/slurm engines/kubernetes PROPERTIES PROCESSORS 2)

add_subdirectory(ray-cluster)
