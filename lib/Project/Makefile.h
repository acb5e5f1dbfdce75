#ifndef HPCM_LIB_PROJECT_MAKEFILE_H
#define HPCM_LIB_PROJECT_MAKEFILE_H

#include "llvm/ADT/StringRef.h"

#include <optional>
#include <string>
#include <vector>

/// The syntax of Makefiles. Every piece is a view of the text, so that it can be edited in place.
namespace hpcm {

/// Whether a file is a Makefile or a fragment of one, by its name.
bool hasMakefileName(llvm::StringRef path);
/// Whether make reads a file of this name unasked.
bool isDefaultMakefile(llvm::StringRef path);

/// A line with its continuations, and without its comment.
struct MakeLine {
  enum class Kind { Assignment, Rule, Recipe, Conditional, Include, Other };
  Kind kind = Kind::Other;
  /// The variable, the targets or the directive.
  llvm::StringRef name;
  /// Of an assignment: `=`, `:=`, `?=`, `+=`...
  llvm::StringRef sign;
  /// The value, the prerequisites, the command, the condition or the files.
  llvm::StringRef value;
  /// Of a rule.
  bool hasRecipe = false;
};

std::vector<MakeLine> parseMakefile(llvm::StringRef text);

/// Splits at white space outside quotes and references. The shell's `;`, `&`, `|` and parentheses
/// are words of their own, and a `#` word ends the text.
std::vector<llvm::StringRef> splitMakeWords(llvm::StringRef text);

/// A `$(...)`, `${...}` or `` `...` ``.
struct MakeReference {
  llvm::StringRef whole;
  /// The variable, or the function; "shell" for backquotes.
  llvm::StringRef name;
  /// Of a function, split at its commas; those of "shell" are not split.
  std::vector<llvm::StringRef> arguments;
};

/// The outermost references in `text`.
std::vector<MakeReference> findReferences(llvm::StringRef text);
/// The reference that `text` starts with.
std::optional<MakeReference> leadingReference(llvm::StringRef text);

/// Where `text` first names the absolute `folder` or a path in it, or `npos`.
size_t findFolder(llvm::StringRef text, llvm::StringRef folder);

/// Drops a pair of quotes around `word`.
llvm::StringRef unquote(llvm::StringRef word);

} // namespace hpcm

#endif
