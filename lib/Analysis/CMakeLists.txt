hpcm_add_ir_library(hpcmAnalysis CudaArch.cpp InlineAsm.cpp KernelFacts.cpp WarpSynchronous.cpp
                    BlockPlan.cpp Effects.cpp PrivateAtomics.cpp Statements.cpp Uniformity.cpp
                    LINK hpcmReport)
target_sources(hpcmAnalysis PRIVATE JoinableBlocks.cpp LaneValues.cpp NotOnHip.cpp SplitWarp.cpp
                                    WarpSteps.cpp)
target_link_libraries(hpcmAnalysis PUBLIC hpcmTokens)
