#ifndef HPCM_TRANSFORMS_PASSES_H
#define HPCM_TRANSFORMS_PASSES_H

#include "mlir/Pass/Pass.h"

namespace hpcm {

/// `--hpc-choose-cpu-forms`: gives each kernel the fastest CPU form that is proved right for it.
std::unique_ptr<mlir::Pass> createChooseCpuFormsPass();

/// `--hpc-summarize`: drops all that a migration does not read, which is most of the host code.
std::unique_ptr<mlir::Pass> createSummarizePass();

inline void registerPasses() {
  mlir::registerPass(createChooseCpuFormsPass);
  mlir::registerPass(createSummarizePass);
}

} // namespace hpcm

#endif
