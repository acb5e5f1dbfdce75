hpcm_add_library(hpcmTokens AsmSyntax.cpp CxxBindings.cpp ForeignCode.cpp InlinePtx.cpp
                 LaunchSyntax.cpp TextureReferences.cpp Tokens.cpp
                 LINK "${HPCM_CLANG_LIBRARY}")
