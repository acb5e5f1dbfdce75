hpcm_add_ir_library(hpcmDriver
  Check.cpp FindBugs.cpp LowerForCpu.cpp Migrate.cpp Parse.cpp ParseCache.cpp ReadTree.cpp Session.cpp
  Workers.cpp
  LINK hpcmCheckpoint hpcmChecks hpcmFrontend hpcmProject hpcmRewrite hpcmTransforms)
set_property(SOURCE ReadTree.cpp PROPERTY COMPILE_DEFINITIONS HPCM_VERSION="${PROJECT_VERSION}")
