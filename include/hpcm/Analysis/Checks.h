#ifndef HPCM_ANALYSIS_CHECKS_H
#define HPCM_ANALYSIS_CHECKS_H

#include "hpcm/Dialect/Ops.h"
#include "hpcm/Project/Project.h"

/// Checks for code that is valid CUDA, but would not mean the same on another device. Each
/// reports with the given severity, under the id that its name spells.
namespace hpcm {

void checkWarpSynchronous(hpc::UnitOp unit, Severity severity, Diagnostics &diagnostics);
void checkSplitWarp(hpc::UnitOp unit, Severity severity, Diagnostics &diagnostics);
void checkNotOnHip(hpc::UnitOp unit, Severity severity, Diagnostics &diagnostics);
/// Passes over the PTX in `sources` that migration translates.
void checkInlineAsm(hpc::UnitOp unit, const FileContents &sources, Severity severity,
                    Diagnostics &diagnostics);
void checkCudaArch(hpc::UnitOp unit, const FileContents &sources, Severity severity,
                   Diagnostics &diagnostics);

} // namespace hpcm

#endif
