add_executable(hpcmProjectTests
  BuildFilesTest.cpp CMakeFilesTest.cpp ComparisonTest.cpp CompileCommandsTest.cpp ReportTest.cpp
  ScanTreeTest.cpp SumTest.cpp WriteTreeTest.cpp)
target_link_libraries(hpcmProjectTests PRIVATE hpcmDataflow hpcmVerify nlohmann_json::nlohmann_json
                      GTest::gmock_main)
target_compile_options(hpcmProjectTests PRIVATE -O0)
target_precompile_headers(hpcmProjectTests PRIVATE <filesystem> <fstream> <random> <gmock/gmock.h>
                          <llvm/Support/Error.h>)
foreach(suite BuildFiles CMakeFiles Comparison CompileCommands Report ScanTree Sum WriteTree)
  add_test(NAME unit/${suite} COMMAND hpcmProjectTests --gtest_filter=${suite}.*)
  set_tests_properties(unit/${suite} PROPERTIES TIMEOUT 120)
endforeach()
