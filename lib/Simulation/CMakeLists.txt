hpcm_add_ir_library(hpcmSimulation
  KernelWrites.cpp Outline.cpp Program.cpp
  Guards.cpp Memory.cpp Value.cpp
  Calls.cpp ControlFlow.cpp Expressions.cpp Library.cpp Simulation.cpp
  ApiModel.cpp Communicators.cpp Datatypes.cpp Messages.cpp Requests.cpp
  LINK hpcmAnalysis)
