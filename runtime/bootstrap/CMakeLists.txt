find_package(Threads REQUIRED)

add_library(hpcm_bootstrap STATIC job.cpp launcher_link.cpp stall.cpp timeouts.cpp wire.cpp)
target_link_libraries(hpcm_bootstrap PUBLIC hpcm_headers Threads::Threads)
set_target_properties(hpcm_bootstrap PROPERTIES CXX_VISIBILITY_PRESET hidden)

# Only the header is needed here. The library is loaded when a launcher offers PMIx.
option(HPCM_PMIX "Start under srun and Open MPI's mpirun, if the header of PMIx is found" ON)
if(HPCM_PMIX)
  find_path(HPCM_PMIX_INCLUDE_DIR pmix.h
            PATHS "/usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/pmix2/include")
endif()
if(HPCM_PMIX AND HPCM_PMIX_INCLUDE_DIR)
  cmake_path(GET HPCM_PMIX_INCLUDE_DIR PARENT_PATH pmix_prefix)
  target_sources(hpcm_bootstrap PRIVATE pmix_client.cpp pmix_job.cpp)
  target_include_directories(hpcm_bootstrap SYSTEM PRIVATE "${HPCM_PMIX_INCLUDE_DIR}")
  target_compile_definitions(hpcm_bootstrap PRIVATE HPCM_PMIX_FOLDER="${pmix_prefix}/lib")
  target_link_libraries(hpcm_bootstrap PRIVATE ${CMAKE_DL_LIBS})
else()
  message(STATUS "No PMIx: only hpcm-run can start jobs of several ranks")
  target_sources(hpcm_bootstrap PRIVATE pmix_absent.cpp)
endif()
