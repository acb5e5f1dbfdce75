#ifndef HPCM_LIB_REWRITE_SOURCEFILE_H
#define HPCM_LIB_REWRITE_SOURCEFILE_H

#include "hpcm/Checkpoint/Checkpoint.h"
#include "hpcm/Dialect/Anchors.h"
#include "hpcm/Report/Report.h"
#include "hpcm/Tokens/Tokens.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Support/Error.h"

#include <set>

namespace hpcm::rewrite {

/// One file of the tree, and the edits to it so far.
class SourceFile {
public:
  SourceFile(llvm::StringRef path, llvm::StringRef text) : text(text), tokens(tokenize(text)) {
    report.path = path.str();
  }

  /// The index of the token that starts at `offset`.
  std::optional<size_t> tokenAt(unsigned offset) const;
  Place placeOf(size_t token) const { return hpc::placeAt(report.path, text, tokens[token].begin); }
  /// Whether some unit compiles the token.
  bool isActive(size_t token) const;

  /// Marks a token as dealt with. False if it was already.
  bool settle(size_t token) { return settled.insert(token).second; }
  bool isSettled(size_t token) const { return settled.contains(token); }

  void edit(unsigned begin, unsigned end, const llvm::Twine &replacement);
  void replaceToken(size_t token, llvm::StringRef replacement);
  /// Replaces a stretch along with the edits within it. Insertions at its ends belong to what
  /// surrounds it, unless `ownsStart`.
  void overwrite(unsigned begin, unsigned end, llvm::StringRef replacement, bool ownsStart);
  /// Inserts text before all that edits have put at `offset`. False if one replaces that place.
  bool insertOutside(unsigned offset, const std::string &addition);
  /// Adds whole lines to the postscript, after an empty one.
  void append(llvm::ArrayRef<std::string> lines);
  /// Whether an edit replaces the bytes on both sides of `offset`.
  bool isEditedAround(unsigned offset) const;
  /// A stretch with the edits within it applied.
  std::string render(unsigned begin, unsigned end) const;
  std::string render() const;
  /// The same, but with the number of lines of each stretch as it was.
  std::string renderOnSameLines() const;

  const llvm::StringRef text;
  const std::vector<Token> tokens;
  /// One for each unit that reads the file.
  std::vector<hpc::FileOp> readings;
  /// It is for hipcc, so its launches stay. Its MPI is still renamed.
  bool isHipOnly = false;
  FileReport report;
  /// Whole lines that go before its `#line`, and after its text.
  std::string preamble, postscript;

private:
  std::set<Edit> edits;
  llvm::DenseSet<size_t> settled;
};

/// The state of one rewrite.
struct Sources {
  SourceFile &fileOf(hpc::SpanAttr span) { return files.find(span.getFile().getValue())->second; }

  std::map<std::string, SourceFile, std::less<>> files;
  Diagnostics &diagnostics;
  bool usesCxxBindings = false;
};

inline llvm::Error errorAt(mlir::Location location, const llvm::Twine &message) {
  Place place = hpc::placeOf(location);
  return llvm::createStringError(place.file + ":" + llvm::Twine(place.line) + ":" +
                                 llvm::Twine(place.column) + ": " + message);
}

// The stages of a rewrite, in order.

/// Prints the name of each call from its op.
llvm::Error printCallNames(mlir::ModuleOp module, Sources &sources);
/// Adds the calls of the C++ bindings to the report. Only their namespace has to be renamed.
void countBindingCalls(mlir::ModuleOp module, Sources &sources);
/// Renames or keeps the fragments of pasted names, and keeps the program's own look-alikes.
void settleLookAlikes(mlir::ModuleOp module, Sources &sources);
/// Converts launches: from their ops, then token by token where there is none.
void convertLaunches(mlir::ModuleOp module, Sources &sources);
void convertDynamicShared(SourceFile &file, Diagnostics &diagnostics);
/// Replaces each string that names a device variable in a call with the variable.
void unquoteSymbols(SourceFile &file);
/// Keeps the GPU's result for the shifts of device code whose count may be the operand's width.
void convertWideShifts(mlir::ModuleOp module, Sources &sources);
/// Renames includes and the names that no op has settled.
void renameTokens(SourceFile &file, Sources &sources);
/// Prints what has changed in the module since the Frontend built it.
llvm::Error printChanges(mlir::ModuleOp module, Sources &sources);
void convertInlinePtx(SourceFile &file);
/// Adds `__syncwarp()` to the kernels that rely on lockstep, and reports those where it cannot.
void writeWarpSync(mlir::ModuleOp module, Sources &sources, Severity ifLeft);
/// Prints what the optimizations have advised. With `keepsLines`, no line of a file may move.
void printAdvice(mlir::ModuleOp module, Sources &sources, bool keepsLines);
void guardOptimizations(mlir::ModuleOp module, Sources &sources);
llvm::Error printCheckpoints(const CheckpointPlan &plan, Sources &sources, bool keepsLines);

} // namespace hpcm::rewrite

#endif
