hpcm_add_ir_library(hpcmDriver LowerForCpu.cpp Migrate.cpp Parse.cpp ParseCache.cpp Session.cpp Workers.cpp
                    LINK hpcmFrontend hpcmProject hpcmRewrite hpcmTransforms)
