#ifndef HPCM_LIB_FRONTEND_PREPROCESSORWATCHER_H
#define HPCM_LIB_FRONTEND_PREPROCESSORWATCHER_H

#include "UnitBuilder.h"

#include "clang/Lex/Preprocessor.h"

namespace hpcm::frontend {

/// Records what only the preprocessor sees: the files read, their inactive branches, includes,
/// pasted names, and uses of names that cannot be migrated.
class PreprocessorWatcher : public clang::PPCallbacks {
public:
  PreprocessorWatcher(UnitBuilder &unit, clang::Preprocessor &preprocessor);

  /// Adds the `hpc.file` ops, and tells whether any of the files mentions `__CUDA_ARCH__`.
  bool finish();

  void LexedFileChanged(clang::FileID file, LexedFileChangeReason reason,
                        clang::SrcMgr::CharacteristicKind, clang::FileID,
                        clang::SourceLocation) override;
  void SourceRangeSkipped(clang::SourceRange range, clang::SourceLocation) override;
  /// Parses on without a library that is not migrated.
  bool FileNotFound(llvm::StringRef name) override;
  void InclusionDirective(clang::SourceLocation, const clang::Token &, llvm::StringRef name, bool,
                          clang::CharSourceRange nameRange, clang::OptionalFileEntryRef file,
                          llvm::StringRef, llvm::StringRef, const clang::Module *, bool,
                          clang::SrcMgr::CharacteristicKind) override;
  void MacroExpands(const clang::Token &name, const clang::MacroDefinition &definition,
                    clang::SourceRange, const clang::MacroArgs *arguments) override;

private:
  using Ranges = std::vector<std::pair<unsigned, unsigned>>;

  void seeToken(const clang::Token &token);
  void seeLegacyName(const clang::Token &token);
  clang::SourceLocation firstFragment(clang::SourceLocation pasted);

  UnitBuilder &unit;
  SourceMap &map;
  const clang::SourceManager &sources;
  bool legacyHeaderIncluded = false;
  /// What was skipped, each time that a file of the tree was read.
  llvm::MapVector<clang::FileID, Ranges> readings;
  /// For a use of a macro and a parameter before a `##` in its body, the argument's last token.
  llvm::DenseMap<std::pair<clang::SourceLocation, clang::SourceLocation>, clang::SourceLocation>
      pastedArguments;
};

} // namespace hpcm::frontend

#endif
