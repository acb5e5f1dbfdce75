#ifndef HPCM_LIB_PROJECT_MAKEFILEFAMILY_H
#define HPCM_LIB_PROJECT_MAKEFILEFAMILY_H

#include "Makefile.h"
#include "hpcm/Project/Files.h"

#include "llvm/ADT/STLFunctionalExtras.h"

#include <set>

namespace hpcm {

struct Makefile {
  /// Relative to the root.
  std::string path;
  std::string text;
  std::vector<MakeLine> lines;
  /// The Makefiles that make may start from and that read this one. Itself, if none includes it.
  std::vector<const Makefile *> entries;
  /// Of an entry: itself and all that it may include.
  std::vector<const Makefile *> members;
  /// The words of `include` lines that name a file outside the tree by a relative path.
  std::vector<llvm::StringRef> outsideIncludes;
};

/// By path. The nodes of a map stay in place, which the views and pointers above rely on.
using Makefiles = std::map<std::string, Makefile>;

/// Reads the Makefiles of the tree, and the fragments that they include under any name.
Makefiles loadMakefiles(const SourceTree &tree);

/// A Makefile with all that make may read together with it. We do not evaluate conditions, so a
/// variable has every value that any line gives it.
class MakefileFamily {
public:
  explicit MakefileFamily(const Makefile &makefile);

  llvm::ArrayRef<const MakeLine *> lines() const { return allLines; }
  llvm::ArrayRef<const MakeLine *> assignmentsOf(llvm::StringRef variable) const;

  /// Whether a recipe runs the value of `variable` as a command.
  bool isCommand(llvm::StringRef variable) const { return commandVariables.contains(variable); }
  /// Whether `variable` only chooses between settings, as in `ifeq ($(COMPILER),nvcc)`.
  bool isSelector(llvm::StringRef variable) const {
    return testedVariables.contains(variable) && !isCommand(variable);
  }

  enum class Position {
    Command,
    /// After nvcc's -ccbin.
    HostCompiler,
  };
  using Visitor = llvm::function_ref<void(llvm::StringRef word, Position)>;
  /// Visits the words of a recipe or value that name a program.
  void visitCommands(llvm::StringRef text, Visitor visit, int depth = 0) const;

private:
  bool isPrefixVariable(llvm::StringRef variable) const;
  llvm::StringRef dropPrefixes(llvm::StringRef word) const;
  void markCommands(llvm::StringRef text);
  void markTested(llvm::StringRef text, bool isTest, int depth = 0);

  std::vector<const MakeLine *> allLines;
  std::map<llvm::StringRef, std::vector<const MakeLine *>> assignments;
  std::set<llvm::StringRef> commandVariables;
  std::set<llvm::StringRef> testedVariables;
};

/// References nest far less in real Makefiles; the limit ends a variable that names itself.
inline constexpr int maxReferenceDepth = 8;

} // namespace hpcm

#endif
