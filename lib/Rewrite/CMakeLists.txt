hpcm_add_ir_library(hpcmRewrite
  ChangeFinder.cpp
  Changes.cpp
  DynamicShared.cpp
  ExpressionPrinter.cpp
  Launches.cpp
  LoopForms.cpp
  Names.cpp
  Rewrite.cpp
  SourceFile.cpp
  TokenNames.cpp
  LINK hpcmReport hpcmTokens)
