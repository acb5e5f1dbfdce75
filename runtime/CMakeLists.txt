cmake_minimum_required(VERSION 3.25)
project(hpcm-runtime VERSION 0.1.0 LANGUAGES C CXX)

if(NOT HPCM_PREFIX)
  include(cmake/BuildSettings.cmake)
endif()
include(cmake/ApiTable.cmake)
set(exports "LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map")
add_link_options("$<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,SHARED_LIBRARY>:${exports}>")

hpcm_expand_api(declarations "${HPCM_INCLUDE_DIR}")
hpcm_expand_api(libraries "${HPCM_INCLUDE_DIR}")
file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}/include" include/*)
foreach(header IN LISTS headers)
  configure_file(include/${header} "${HPCM_INCLUDE_DIR}/${header}" COPYONLY)
endforeach()
install(DIRECTORY "${HPCM_INCLUDE_DIR}/hpcm" DESTINATION include)

# The public headers for users, and "folder/file.h" for the runtime's own sources.
add_library(hpcm_headers INTERFACE)
target_include_directories(hpcm_headers INTERFACE include "${HPCM_INCLUDE_DIR}" .)

add_library(hpcm_common SHARED common/call_site.cpp common/device_memory.cpp profile/recorder.cpp
  optimize/halves.cpp optimize/hoisting.cpp optimize/setting.cpp optimize/stand_ins.cpp
  optimize/unstaging.cpp
  optimize/window.cpp common/device_state.cpp)
target_sources(hpcm_common PRIVATE common/messaging_state.cpp)
find_package(Threads REQUIRED)
target_link_libraries(hpcm_common PUBLIC hpcm_headers PRIVATE Threads::Threads)
target_sources(hpcm_common PRIVATE common/handle_state.cpp)
# Optimized code calls this library several times for each message.
target_compile_options(hpcm_common PRIVATE -fno-semantic-interposition)
target_link_options(hpcm_common PRIVATE LINKER:-Bsymbolic-functions)
install(TARGETS hpcm_common LIBRARY DESTINATION lib)

# Messaging
add_subdirectory(bootstrap)
add_subdirectory(transport)
add_subdirectory(comm)
add_subdirectory(profile)
add_subdirectory(launcher)
add_subdirectory(system_mpi)
if(HPCM_TESTS)
  add_subdirectory(test/messaging)
  add_subdirectory(test/launcher)
  add_subdirectory(test/faults)
  add_subdirectory(test/system_mpi)
endif()

add_subdirectory(checkpoint)
if(HPCM_TESTS)
  add_subdirectory(test/checkpoint)
  add_subdirectory(test/hosts)
endif()

# Devices
add_subdirectory(device)

# Compiler wrappers
add_subdirectory(command_line)
add_subdirectory(wrapper)
add_subdirectory(device/messages)
if(HPCM_TESTS)
  add_subdirectory(test/device)
  add_subdirectory(test/wrapper)
  add_subdirectory(test/optimize)
  add_subdirectory(test/checkpoint_state)
endif()

add_subdirectory(package)
if(PROJECT_IS_TOP_LEVEL)
  include(package/Debian.cmake)
endif()
