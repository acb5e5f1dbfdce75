hpcm_add_ir_library(hpcmCheckpoint
  Checkpoint.cpp Liveness.cpp LoopCalls.cpp Obstacles.cpp Periods.cpp Pragmas.cpp Provenance.cpp
  Roots.cpp TimeLoop.cpp TypeTable.cpp Uses.cpp
  LINK hpcmDataflow hpcmReport hpcmTokens)
