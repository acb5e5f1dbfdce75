hpcm_add_ir_library(hpcmChecks
  Jobs.cpp Replay.cpp Signatures.cpp Suppression.cpp Wording.cpp
  Arguments.cpp BufferInFlight.cpp BufferOverrun.cpp Collectives.cpp Deadlock.cpp DeviceBufferBusy.cpp
  DevicePointer.cpp DivergentBarrier.cpp MisplacedCall.cpp RequestLeak.cpp ThreadLevel.cpp
  TypeMismatch.cpp
  LINK hpcmSimulation)
