# Finds LLVM, Clang and MLIR, and defines how the compiler's libraries are built.
find_program(HPCM_LLVM_CONFIG NAMES llvm-config-22 llvm-config REQUIRED)
execute_process(COMMAND "${HPCM_LLVM_CONFIG}" --prefix OUTPUT_VARIABLE HPCM_LLVM_PREFIX
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(LLVM REQUIRED CONFIG HINTS "${HPCM_LLVM_PREFIX}")
if(NOT LLVM_VERSION_MAJOR EQUAL 22)
  message(FATAL_ERROR "hpc-migrate needs LLVM 22, and found ${LLVM_PACKAGE_VERSION}")
endif()
find_package(nlohmann_json REQUIRED)
find_library(HPCM_MLIR_LIBRARY MLIR PATHS "${LLVM_LIBRARY_DIR}" NO_DEFAULT_PATH REQUIRED)
find_library(HPCM_CLANG_LIBRARY clang-cpp PATHS "${LLVM_LIBRARY_DIR}" NO_DEFAULT_PATH REQUIRED)
find_program(HPCM_MLIR_TBLGEN mlir-tblgen PATHS "${LLVM_TOOLS_BINARY_DIR}" NO_DEFAULT_PATH REQUIRED)
list(APPEND CMAKE_INSTALL_RPATH "${LLVM_LIBRARY_DIR}")

set(HPCM_GENERATED_DIR "${PROJECT_BINARY_DIR}/generated")
add_library(hpcm_llvm INTERFACE)
target_include_directories(hpcm_llvm INTERFACE include)
target_include_directories(hpcm_llvm SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS} "${HPCM_GENERATED_DIR}")
target_link_libraries(hpcm_llvm INTERFACE LLVM)
# The time goes to LLVM's shared libraries, so more optimization here would only slow the build.
target_compile_options(hpcm_llvm INTERFACE $<$<CONFIG:Release>:-O1>)

# hpcm_add_library(NAME SOURCES... [LINK libraries...])
function(hpcm_add_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" LINK)
  add_library(${name} STATIC ${arg_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PUBLIC hpcm_llvm ${arg_LINK})
endfunction()

# Runs mlir-tblgen on INPUT, under include/, to write OUTPUT, under the generated folder, for TARGET.
function(hpcm_tablegen target input output)
  file(GLOB_RECURSE descriptions "${PROJECT_SOURCE_DIR}/include/*.td")
  list(TRANSFORM LLVM_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE includes)
  get_filename_component(folder "${HPCM_GENERATED_DIR}/${output}" DIRECTORY)
  file(MAKE_DIRECTORY "${folder}")
  add_custom_command(
    OUTPUT "${HPCM_GENERATED_DIR}/${output}"
    COMMAND "${HPCM_MLIR_TBLGEN}" ${ARGN} ${includes} -I. ${input} --write-if-changed
            -o "${HPCM_GENERATED_DIR}/${output}"
    WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}/include"
    DEPENDS ${descriptions})
  target_sources(${target} PRIVATE "${HPCM_GENERATED_DIR}/${output}")
endfunction()
