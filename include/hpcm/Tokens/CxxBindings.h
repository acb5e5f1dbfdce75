#ifndef HPCM_TOKENS_CXXBINDINGS_H
#define HPCM_TOKENS_CXXBINDINGS_H

#include "hpcm/Tokens/Tokens.h"

#include <map>

/// MPI's C++ bindings are a namespace, `MPI`, which is also a favourite name for macros and for
/// programs' own namespaces.
namespace hpcm {

/// Whether the token at `index` is `MPI` as a global namespace.
bool namesMpiNamespace(llvm::ArrayRef<Token> tokens, size_t index);

/// Whether any of `sources` uses that namespace, and none defines it.
bool usesCxxBindings(const std::map<std::string, std::string> &sources);

} // namespace hpcm

#endif
