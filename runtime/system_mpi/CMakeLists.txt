add_library(hpcm_mpi SHARED system_mpi.cpp)
target_link_libraries(hpcm_mpi PRIVATE hpcm_headers)
install(TARGETS hpcm_mpi LIBRARY DESTINATION lib)
