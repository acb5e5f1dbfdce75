add_executable(hpcm_wrapper_test text_test.cpp)
target_link_libraries(hpcm_wrapper_test PRIVATE hpcm_wrapper GTest::gtest_main)
add_test(NAME wrapper/text COMMAND hpcm_wrapper_test)
set_tests_properties(wrapper/text PROPERTIES TIMEOUT 60)

get_property(nvcc GLOBAL PROPERTY HPCM_NVCC)
get_property(hipcc GLOBAL PROPERTY HPCM_HIPCC)
foreach(suite commands cpu cuda hip launch_times optimized)
  add_test(NAME wrapper/${suite}
    COMMAND "${Python3_EXECUTABLE}" -B "${CMAKE_CURRENT_SOURCE_DIR}/${suite}_test.py")
  set_tests_properties(wrapper/${suite} PROPERTIES TIMEOUT 300 SKIP_RETURN_CODE 77
    ENVIRONMENT "TEST_PREFIX=${HPCM_BIN_DIR}/..;TEST_NVCC=${nvcc};TEST_HIPCC=${hipcc}")
endforeach()
