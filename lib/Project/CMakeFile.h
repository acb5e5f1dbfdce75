#ifndef HPCM_LIB_PROJECT_CMAKEFILE_H
#define HPCM_LIB_PROJECT_CMAKEFILE_H

#include "llvm/ADT/StringRef.h"

#include <vector>

/// The syntax of CMake. Every piece is a view of the text, so that it can be edited in place.
namespace hpcm {

struct CMakeArgument {
  llvm::StringRef whole;
  /// Without its quotes or brackets.
  llvm::StringRef value;
};

struct CMakeCommand {
  /// From the name to the closing parenthesis.
  llvm::StringRef whole;
  llvm::StringRef name;
  /// Without inner parentheses.
  std::vector<CMakeArgument> arguments;

  bool is(llvm::StringRef other) const { return name.equals_insensitive(other); }
  /// Empty beyond the last.
  llvm::StringRef argument(size_t index) const {
    return index < arguments.size() ? arguments[index].value : "";
  }
  bool has(llvm::StringRef value) const;
};

/// The complete commands. Text that is none is passed over.
std::vector<CMakeCommand> parseCMake(llvm::StringRef text);

} // namespace hpcm

#endif
