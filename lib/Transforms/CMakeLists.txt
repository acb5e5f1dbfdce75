hpcm_add_ir_library(hpcmTransforms
  ChooseCpuForms.cpp Summarize.cpp
  Advice.cpp Flight.cpp Halves.cpp HoistCopy.cpp Overlap.cpp Unstage.cpp Windows.cpp WindowText.cpp
  LINK hpcmAnalysis hpcmDataflow)
