hpcm_add_library(hpcmReport Diagnostic.cpp Json.cpp)
target_link_libraries(hpcmReport PRIVATE nlohmann_json::nlohmann_json)
