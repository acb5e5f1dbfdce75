hpcm_add_ir_library(hpcmRewrite
  ChangeFinder.cpp
  Changes.cpp
  DynamicShared.cpp
  ExpressionPrinter.cpp
  InlinePtx.cpp
  Launches.cpp
  LoopForms.cpp
  Names.cpp
  Rewrite.cpp
  SourceFile.cpp
  TokenNames.cpp
  WarpSync.cpp
  LINK hpcmAnalysis hpcmReport hpcmTokens)
