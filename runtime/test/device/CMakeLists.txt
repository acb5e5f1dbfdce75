add_executable(hpcm_device_test api_test.cpp cooperation_test.cpp cores_test.cpp
  intrinsics_test.cpp math_test.cpp loop_test.cpp resources_test.cpp
  "${PROJECT_SOURCE_DIR}/device/cpu/cores.cpp")
target_sources(hpcm_device_test PRIVATE wavefront_test.cpp)
target_compile_definitions(hpcm_device_test PRIVATE __HPCMCC__)
target_compile_options(hpcm_device_test PRIVATE $<$<CXX_COMPILER_ID:Clang>:-Wno-pass-failed>)
target_link_libraries(hpcm_device_test PRIVATE hpcm_cpu GTest::gtest_main)

foreach(workers 1 3)
  add_test(NAME device/cpu-${workers}-workers
    COMMAND hpcm_device_test --gtest_death_test_style=threadsafe)
  set_tests_properties(device/cpu-${workers}-workers PROPERTIES
    TIMEOUT 120 ENVIRONMENT HPCM_CPU_THREADS=${workers})
endforeach()
