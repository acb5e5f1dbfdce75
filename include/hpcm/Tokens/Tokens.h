#ifndef HPCM_TOKENS_TOKENS_H
#define HPCM_TOKENS_TOKENS_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

#include <optional>
#include <string>
#include <vector>

/// Source text as it is written: every branch of every `#if`, and no macro expanded.
namespace hpcm {

struct Token {
  llvm::StringRef text;
  unsigned begin = 0;
  bool isIdentifier = false;
  /// The index of the `#` of the directive that the token is in.
  std::optional<size_t> directive;

  unsigned end() const { return begin + text.size(); }
};

/// Leaves out comments. `<<` and `>>` become two tokens each, so that brackets can be counted.
std::vector<Token> tokenize(llvm::StringRef text);

struct MacroDefinition {
  llvm::StringRef name;
  std::vector<llvm::StringRef> parameters;
  /// The index of the body's first token.
  size_t body = 0;
};

/// The `#define` that the token at `index` is in.
std::optional<MacroDefinition> enclosingMacro(llvm::ArrayRef<Token> tokens, size_t index);

/// The index of the bracket that pairs with the one at `index`, in either direction.
std::optional<size_t> matchingBracket(llvm::ArrayRef<Token> tokens, size_t index);

/// Replaces the bytes [begin, end) with `text`.
struct Edit {
  unsigned begin = 0;
  unsigned end = 0;
  std::string text;

  auto operator<=>(const Edit &) const = default;
};

/// Applies edits that are sorted and do not overlap.
std::string applyEdits(llvm::StringRef text, llvm::ArrayRef<Edit> edits);

} // namespace hpcm

#endif
