set(legacy "${PROJECT_BINARY_DIR}/share/hpcm/legacy")
hpcm_expand_api(legacy_headers "${legacy}")
foreach(header chevrons.h nvcc.h)
  configure_file(${header} "${legacy}/hpcm-legacy/${header}" COPYONLY)
endforeach()
install(DIRECTORY "${legacy}" DESTINATION share/hpcm)

hpcm_add_library(hpcmFrontend
  Calls.cpp
  Configuration.cpp
  ErrorCollector.cpp
  Expressions.cpp
  Frontend.cpp
  HostStatements.cpp
  KernelCasts.cpp
  PreprocessedUnit.cpp
  PreprocessorWatcher.cpp
  SourceFiles.cpp
  SourceMap.cpp
  StatementAnchors.cpp
  Statements.cpp
  TypeLayouts.cpp
  UnitLowering.cpp
  LINK hpcmDialect hpcmTokens)
target_precompile_headers(hpcmFrontend PRIVATE Clang.h)
# Clang finds its own and the C++ library's headers from these; the program is never run.
target_compile_definitions(hpcmFrontend PRIVATE
  HPCM_CLANG="${LLVM_TOOLS_BINARY_DIR}/clang"
  HPCM_CLANG_RESOURCE_DIR="${LLVM_LIBRARY_DIR}/clang/${LLVM_VERSION_MAJOR}")
