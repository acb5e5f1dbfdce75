hpcm_add_library(hpcmTokens CxxBindings.cpp LaunchSyntax.cpp Tokens.cpp
                 LINK "${HPCM_CLANG_LIBRARY}")
