# The launcher's side. The ranks' side, recorder.cpp, is part of hpcm_common.
add_library(hpcm_profiler STATIC
  energy.cpp json.cpp page.cpp profile.cpp profiler.cpp summary.cpp timeline.cpp)
target_link_libraries(hpcm_profiler PUBLIC hpcm_headers PRIVATE ${CMAKE_DL_LIBS})
