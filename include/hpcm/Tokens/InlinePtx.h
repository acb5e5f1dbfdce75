#ifndef HPCM_TOKENS_INLINEPTX_H
#define HPCM_TOKENS_INLINEPTX_H

#include "hpcm/Tokens/Tokens.h"

#include "llvm/ADT/STLFunctionalExtras.h"

namespace hpcm {

/// `asm volatile("..." : outputs : inputs : clobbers)`, as tokens.
struct AsmStatement {
  struct Operand {
    /// The string's token. The expression is between the parentheses after it.
    size_t constraint, close;
  };

  size_t keyword = 0, close = 0;
  std::vector<size_t> strings;
  std::vector<Operand> operands;
};

/// Leaves out the statements that macros help to spell.
std::vector<AsmStatement> findAsmStatements(llvm::ArrayRef<Token> tokens);

/// Edits after which a host's Clang accepts PTX. They keep every line.
std::vector<Edit> normalizeAsm(llvm::ArrayRef<Token> tokens);

/// The expression that does the same on every device, if the statement is one common PTX
/// instruction. `spell` gives the text of a stretch of bytes.
std::optional<std::string> translatePtx(llvm::ArrayRef<Token> tokens, const AsmStatement &statement,
                                        llvm::function_ref<std::string(unsigned, unsigned)> spell);

} // namespace hpcm

#endif
