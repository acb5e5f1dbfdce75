hpcm_add_library(hpcmTokens LaunchSyntax.cpp Tokens.cpp LINK "${HPCM_CLANG_LIBRARY}")
