hpcm_expand_api(compiler "${HPCM_GENERATED_DIR}")
hpcm_add_library(hpcmApi Api.cpp)
