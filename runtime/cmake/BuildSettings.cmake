# Settings shared by the runtime and the compiler. The build folder is laid out like an
# installation (bin, include, lib), so that the tools find each other the same way in both.
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_INSTALL_RPATH "$ORIGIN/../lib")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
set(HPCM_BIN_DIR "${PROJECT_BINARY_DIR}/bin")
set(HPCM_INCLUDE_DIR "${PROJECT_BINARY_DIR}/include")
add_compile_options(-Wall -Wextra -Wno-unused-parameter)

option(HPCM_TESTS "Build the tests" ON)
if(HPCM_TESTS)
  enable_testing()
  find_package(GTest REQUIRED)
endif()

# A command that users run.
function(hpcm_add_tool name)
  add_executable(${name} ${ARGN})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${HPCM_BIN_DIR}")
  install(TARGETS ${name} RUNTIME DESTINATION bin)
endfunction()
