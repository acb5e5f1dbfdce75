find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)

# Runs a script of this folder with the built commands on PATH.
function(hpcm_add_end_to_end_test name script)
  add_test(NAME end-to-end/${name}
           COMMAND "${Python3_EXECUTABLE}" -B "${CMAKE_CURRENT_SOURCE_DIR}/${script}" ${ARGN})
  set_tests_properties(end-to-end/${name} PROPERTIES TIMEOUT 300 SKIP_RETURN_CODE 77
                       ENVIRONMENT_MODIFICATION "PATH=path_list_prepend:${HPCM_BIN_DIR}")
endfunction()

# Every folder with a Makefile or a CMakeLists.txt is a case.
file(GLOB build_files CONFIGURE_DEPENDS cases/*/*/Makefile cases/*/*/CMakeLists.txt
     "${PROJECT_SOURCE_DIR}/examples/*/Makefile")
foreach(build_file IN LISTS build_files)
  cmake_path(GET build_file PARENT_PATH folder)
  string(REGEX MATCH "[^/]+/[^/]+$" name "${folder}")
  hpcm_add_end_to_end_test(${name} run_case.py "${folder}")
  file(GLOB_RECURSE kernels "${folder}/*.cu")
  if(kernels)
    foreach(gpu cuda hip)
      hpcm_add_end_to_end_test(${name}/builds-for-${gpu} run_case.py "${folder}" --build-for ${gpu})
    endforeach()
  endif()
endforeach()
set_tests_properties(end-to-end/libraries/thrust/builds-for-hip PROPERTIES
                     PASS_REGULAR_EXPRESSION "no-hip-thrust")
hpcm_add_end_to_end_test(trees/configs/overlap run_case.py
                         "${CMAKE_CURRENT_SOURCE_DIR}/cases/trees/configs" --make EXTRA=-DUSE_OVERLAP)

foreach(mpi mpich openmpi)
  foreach(name hybrid/gray-scott mpi/cxx-bindings mpi/cxx-features mpi/cxx-objects mpi/mpi1-legacy
               trees/cmake-generated)
    hpcm_add_end_to_end_test(${name}/on-${mpi} run_case.py
                             "${CMAKE_CURRENT_SOURCE_DIR}/cases/${name}" --system-mpi ${mpi})
  endforeach()
endforeach()

foreach(name hybrid/gray-scott optimize/copies optimize/heat2d optimize/krylov optimize/members
             optimize/staging optimize/wrappers)
  hpcm_add_end_to_end_test(${name}/optimized run_case.py "${CMAKE_CURRENT_SOURCE_DIR}/cases/${name}"
                           --optimize)
endforeach()
foreach(mpi mpich openmpi)
  hpcm_add_end_to_end_test(optimize/wrappers/optimized/on-${mpi} run_case.py
                           "${CMAKE_CURRENT_SOURCE_DIR}/cases/optimize/wrappers" --optimize --system-mpi ${mpi})
endforeach()
foreach(gpu cuda hip)
  hpcm_add_end_to_end_test(optimize/copies/optimized/builds-for-${gpu} run_case.py
                           "${CMAKE_CURRENT_SOURCE_DIR}/cases/optimize/copies" --optimize --build-for ${gpu})
endforeach()
hpcm_add_end_to_end_test(random-optimize random_optimize.py --scenarios 30)
set_tests_properties(end-to-end/random-optimize PROPERTIES PROCESSORS 2 TIMEOUT 600)

hpcm_add_end_to_end_test(checkpoints checkpoint_test.py)
hpcm_add_end_to_end_test(random-kills random_kills.py)
hpcm_add_end_to_end_test(command command_test.py)
hpcm_add_end_to_end_test(strict strict_test.py)
hpcm_add_end_to_end_test(verify verify_test.py)
hpcm_add_end_to_end_test(profile profile_test.py)
hpcm_add_end_to_end_test(pages pages_test.py)
hpcm_add_end_to_end_test(re-run rerun_test.py)
hpcm_add_end_to_end_test(pre-build pre_build_test.py)
hpcm_add_end_to_end_test(other-builds other_builds_test.py)
hpcm_add_end_to_end_test(installed installed.py "${PROJECT_SOURCE_DIR}" "${PROJECT_BINARY_DIR}")
hpcm_add_end_to_end_test(random-programs random_programs.py)
hpcm_add_end_to_end_test(random-kernels random_kernels.py)
hpcm_add_end_to_end_test(runtime-alone runtime_alone.py "${PROJECT_SOURCE_DIR}")
set_tests_properties(end-to-end/runtime-alone PROPERTIES PROCESSORS 2 TIMEOUT 900)

hpcm_add_end_to_end_test(random-lockstep random_lockstep.py)
hpcm_add_end_to_end_test(same-ptx same_ptx.py "${PROJECT_SOURCE_DIR}")
hpcm_add_end_to_end_test(gpu-script gpu_script_test.py "${PROJECT_SOURCE_DIR}" "${PROJECT_BINARY_DIR}")
add_test(NAME gpu/all COMMAND "${PROJECT_SOURCE_DIR}/scripts/test-gpu" --runtime "${PROJECT_BINARY_DIR}")
set_tests_properties(gpu/all PROPERTIES TIMEOUT 3600 SKIP_RETURN_CODE 77 RUN_SERIAL ON
                     ENVIRONMENT_MODIFICATION "PATH=path_list_prepend:${HPCM_BIN_DIR}")
