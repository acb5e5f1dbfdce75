foreach(mpi mpich openmpi)
  add_test(NAME system-mpi/${mpi}
           COMMAND "${Python3_EXECUTABLE}" -B "${CMAKE_CURRENT_SOURCE_DIR}/system_mpi_test.py" ${mpi})
  set_tests_properties(system-mpi/${mpi} PROPERTIES TIMEOUT 120 SKIP_RETURN_CODE 77
                       ENVIRONMENT_MODIFICATION "PATH=path_list_prepend:${HPCM_BIN_DIR}")
endforeach()
