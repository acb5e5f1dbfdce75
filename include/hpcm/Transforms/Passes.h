#ifndef HPCM_TRANSFORMS_PASSES_H
#define HPCM_TRANSFORMS_PASSES_H

#include "mlir/Pass/Pass.h"

namespace hpcm {

/// `--hpc-choose-cpu-forms`: gives each kernel the fastest CPU form that is proved right for it.
std::unique_ptr<mlir::Pass> createChooseCpuFormsPass();

/// `--hpc-summarize`: drops all that a migration does not read, which is most of the host code.
std::unique_ptr<mlir::Pass> createSummarizePass();

/// The optimizations, in the order in which they must run: each leaves alone what the ones before
/// it have taken. `--hpc-overlap` also fuses reductions.
std::unique_ptr<mlir::Pass> createUnstagePass();
std::unique_ptr<mlir::Pass> createHoistCopyPass();
std::unique_ptr<mlir::Pass> createOverlapPass();

inline void registerPasses() {
  mlir::registerPass(createUnstagePass);
  mlir::registerPass(createHoistCopyPass);
  mlir::registerPass(createOverlapPass);
  mlir::registerPass(createChooseCpuFormsPass);
  mlir::registerPass(createSummarizePass);
}

} // namespace hpcm

#endif
