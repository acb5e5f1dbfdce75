hpcm_add_ir_library(hpcmDriver LowerForCpu.cpp Migrate.cpp Session.cpp
                    LINK hpcmFrontend hpcmProject hpcmRewrite hpcmTransforms)
