hpcm_add_ir_library(hpcmTransforms
  ChooseCpuForms.cpp Summarize.cpp
  Advice.cpp Flight.cpp Halves.cpp HoistCopy.cpp Overlap.cpp Windows.cpp WindowText.cpp
  Callers.cpp DirectSends.cpp Marks.cpp StagingBuffers.cpp Unstage.cpp
  LINK hpcmAnalysis hpcmDataflow)
