hpcm_add_library(hpcmProject
  Files.cpp ScanTree.cpp SourceText.cpp ToolNames.cpp
  CompilationDatabase.cpp CompileCommands.cpp GuessedCommands.cpp MakeRecording.cpp ParseFlags.cpp
  ScratchCopy.cpp Subprocess.cpp
  BuildFiles.cpp ConvertMakefile.cpp Makefile.cpp MakefileFamily.cpp VendorFlags.cpp
  Manifest.cpp WriteTree.cpp
  LINK hpcmReport)
target_link_libraries(hpcmProject PRIVATE hpcmApi hpcm_command_line nlohmann_json::nlohmann_json)
target_precompile_headers(hpcmProject PRIVATE <filesystem> <map> <set> <llvm/ADT/StringExtras.h>
                          <llvm/Support/Error.h> <llvm/Support/Regex.h>)
