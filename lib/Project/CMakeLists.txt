hpcm_add_library(hpcmProject
  Files.cpp FolderFacts.cpp ScanTree.cpp SourceText.cpp Templates.cpp ToolNames.cpp
  BuildEntries.cpp BuildRecording.cpp BuildTools.cpp CompilationDatabase.cpp CompileCommands.cpp
  GuessedCommands.cpp ParseFlags.cpp RealBuild.cpp ScratchCopy.cpp Subprocess.cpp
  BuildFiles.cpp CMakeFile.cpp ConvertCMake.cpp ConvertMakefile.cpp Makefile.cpp MakefileFamily.cpp
  VendorFlags.cpp
  Manifest.cpp Patch.cpp WriteTree.cpp
  LINK hpcmReport)
target_link_libraries(hpcmProject PRIVATE hpcmApi hpcmTokens hpcm_command_line nlohmann_json::nlohmann_json)
target_precompile_headers(hpcmProject PRIVATE <filesystem> <map> <set> <llvm/ADT/StringExtras.h>
                          <llvm/Support/Error.h> <llvm/Support/Regex.h>)
