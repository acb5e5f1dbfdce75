hpcm_add_ir_library(hpcmTransforms ChooseCpuForms.cpp Summarize.cpp LINK hpcmAnalysis)
