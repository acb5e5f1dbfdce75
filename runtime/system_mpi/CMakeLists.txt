add_library(hpcm_mpi SHARED deferred.cpp device_buffers.cpp system_mpi.cpp)
target_link_libraries(hpcm_mpi PRIVATE hpcm_common ${CMAKE_DL_LIBS})
install(TARGETS hpcm_mpi LIBRARY DESTINATION lib)
