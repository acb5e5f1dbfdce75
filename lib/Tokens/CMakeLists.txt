hpcm_add_library(hpcmTokens CxxBindings.cpp ForeignCode.cpp LaunchSyntax.cpp TextureReferences.cpp
                 Tokens.cpp
                 LINK "${HPCM_CLANG_LIBRARY}")
