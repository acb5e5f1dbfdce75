hpcm_add_library(hpcmReport Diagnostic.cpp Html.cpp Json.cpp Report.cpp Sarif.cpp)
target_include_directories(hpcmReport PRIVATE "${PROJECT_SOURCE_DIR}/runtime")
target_link_libraries(hpcmReport PRIVATE nlohmann_json::nlohmann_json)
