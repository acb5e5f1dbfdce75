add_library(hpcm_command_line STATIC foreign_options.cpp options.cpp parse.cpp words.cpp)
target_include_directories(hpcm_command_line PUBLIC ..)

if(HPCM_TESTS)
  add_executable(hpcm_command_line_test command_line_test.cpp)
  target_link_libraries(hpcm_command_line_test PRIVATE hpcm_command_line GTest::gtest_main)
  add_test(NAME command-line COMMAND hpcm_command_line_test)
  set_tests_properties(command-line PROPERTIES TIMEOUT 60)
endif()
