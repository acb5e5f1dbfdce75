#ifndef HPCM_TOKENS_FOREIGNCODE_H
#define HPCM_TOKENS_FOREIGNCODE_H

#include "hpcm/Tokens/Tokens.h"

#include <map>

/// OpenCL, OpenACC, HIP and OpenMP offloading, which are portable already and are not migrated.
namespace hpcm {

/// The model that a header belongs to, or nothing.
llvm::StringRef foreignModelOfHeader(llvm::StringRef header);

/// Where the text includes HIP's header, unless it is written for CUDA as well.
std::optional<unsigned> findHipOnlyInclude(llvm::StringRef text);

/// Each model that the text uses, with the offset of its first use.
std::map<llvm::StringRef, unsigned> findForeignCode(llvm::StringRef text);

} // namespace hpcm

#endif
