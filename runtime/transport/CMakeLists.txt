find_path(HPCM_UCX_INCLUDE_DIR ucp/api/ucp.h REQUIRED)
find_library(HPCM_UCP_LIBRARY ucp REQUIRED)
find_library(HPCM_UCS_LIBRARY ucs REQUIRED)

add_library(hpcm_transport OBJECT
  handover.cpp local_transfers.cpp loss.cpp shared_rings.cpp short_messages.cpp streams.cpp
  transport.cpp ucx_worker.cpp)
target_include_directories(hpcm_transport SYSTEM PRIVATE "${HPCM_UCX_INCLUDE_DIR}")
target_link_libraries(hpcm_transport PUBLIC hpcm_headers "${HPCM_UCP_LIBRARY}" "${HPCM_UCS_LIBRARY}")
set_target_properties(hpcm_transport PROPERTIES CXX_VISIBILITY_PRESET hidden)
