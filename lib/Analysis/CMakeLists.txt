hpcm_add_ir_library(hpcmAnalysis CudaArch.cpp InlineAsm.cpp KernelFacts.cpp WarpSynchronous.cpp
                    LINK hpcmReport)
