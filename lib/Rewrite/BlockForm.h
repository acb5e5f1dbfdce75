#ifndef HPCM_LIB_REWRITE_BLOCKFORM_H
#define HPCM_LIB_REWRITE_BLOCKFORM_H

#include "hpcm/Analysis/BlockPlan.h"
#include "hpcm/Analysis/PrivateAtomics.h"

namespace hpcm::rewrite {

struct BlockForm {
  /// The contents of a kernel's body, or the twin of a device function.
  std::string text;
  bool hasVectorLoop = false;
  /// The functions whose twins it calls.
  llvm::SmallVector<hpc::FuncOp> callees;
};

/// Prints a function for a whole block to run. The result is worthless if the plan then has a
/// refusal. `atomics` is null for a device function.
BlockForm printBlockForm(BlockPlan &plan, const PrivateAtomics *atomics, llvm::StringRef unit);

} // namespace hpcm::rewrite

#endif
