hpcm_add_ir_library(hpcmRewrite
  BlockForm.cpp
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
  StatementText.cpp
  ThreadLoops.cpp
  TokenNames.cpp
  WarpSync.cpp
  LINK hpcmAnalysis hpcmReport hpcmTokens)
