#ifndef HPCM_TOKENS_TEXTUREREFERENCES_H
#define HPCM_TOKENS_TEXTUREREFERENCES_H

#include "hpcm/Tokens/Tokens.h"

#include "llvm/ADT/StringSet.h"

#include <map>

namespace hpcm {

/// CUDA's template `texture`, whose name programs also give to things of their own.
class TextureReferences {
public:
  explicit TextureReferences(const std::map<std::string, std::string> &sources);

  /// Renames the template, and makes each reference a static device variable, as nvcc did.
  std::vector<Edit> convert(llvm::ArrayRef<Token> tokens) const;

  /// Differs if `convert` may.
  std::string describe() const;

private:
  bool isOwnTemplate = false;
  /// The tree's typedefs for its instances.
  llvm::StringSet<> aliases;
};

} // namespace hpcm

#endif
