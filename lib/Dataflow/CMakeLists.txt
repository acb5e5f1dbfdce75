hpcm_add_ir_library(hpcmDataflow
  Allocators.cpp Footprints.cpp Library.cpp Linkage.cpp MessageOrder.cpp Ownership.cpp PointsTo.cpp
  Memory.cpp Overlap.cpp Sum.cpp Trace.cpp TraceCalls.cpp TraceExpressions.cpp TraceStatements.cpp
  LINK hpcmSimulation)
