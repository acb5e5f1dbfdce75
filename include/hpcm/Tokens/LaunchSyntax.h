#ifndef HPCM_TOKENS_LAUNCHSYNTAX_H
#define HPCM_TOKENS_LAUNCHSYNTAX_H

#include "hpcm/Tokens/Tokens.h"

/// Reads `kernel<<<configuration>>>` from tokens alone, as nvcc does, spaced chevrons included.
namespace hpcm {

/// Whether the three tokens from `index` open a launch's configuration.
bool opensLaunch(llvm::ArrayRef<Token> tokens, size_t index);

/// The index of the first of the three tokens that close the configuration opened at `open`.
std::optional<size_t> findLaunchClose(llvm::ArrayRef<Token> tokens, size_t open);

/// The index of the first token of the kernel's name, which ends just before `end`.
std::optional<size_t> findKernelStart(llvm::ArrayRef<Token> tokens, size_t end);

/// Edits that put launches in the form that the Frontend parses.
std::vector<Edit> normalizeLaunches(llvm::ArrayRef<Token> tokens);

} // namespace hpcm

#endif
