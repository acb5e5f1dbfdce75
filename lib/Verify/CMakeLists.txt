hpcm_add_library(hpcmVerify
  Comparison.cpp Interleaving.cpp Recording.cpp RunComparison.cpp Values.cpp Verify.cpp Workplace.cpp
  LINK hpcmProject)
