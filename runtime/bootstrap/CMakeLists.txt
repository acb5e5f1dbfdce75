find_package(Threads REQUIRED)

add_library(hpcm_bootstrap STATIC job.cpp launcher_link.cpp stall.cpp timeouts.cpp wire.cpp)
target_link_libraries(hpcm_bootstrap PUBLIC hpcm_headers Threads::Threads)
set_target_properties(hpcm_bootstrap PROPERTIES CXX_VISIBILITY_PRESET hidden)
