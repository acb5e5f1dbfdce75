#ifndef HPCM_ANALYSIS_WARPSYNCHRONOUS_H
#define HPCM_ANALYSIS_WARPSYNCHRONOUS_H

#include "hpcm/Dialect/Ops.h"
#include "hpcm/Report/Diagnostic.h"

#include <map>
#include <set>

namespace hpcm {

/// A statement that needs `__syncwarp()`.
struct WarpSyncSite {
  mlir::Operation *statement = nullptr;
  bool before = false;
  /// It is an assignment, which needs one between its reads and its write.
  bool within = false;
};

/// What a kernel that relies on a warp's lockstep needs in order to do without it.
struct LockstepKernel {
  /// The first access that gives the reliance away.
  Place evidence;
  std::map<Place, WarpSyncSite> sites;
  /// The `if`s around those sites that only some lanes of a warp may enter.
  std::map<Place, hpc::IfOp> partialBranches;
  /// The functions around those sites that only some lanes may call. Each call of one is a site, so
  /// the lanes that call it together are the ones that `__activemask()` finds at its start.
  std::map<Place, mlir::Operation *> partialFunctions;
  /// Why the sites would not do, if so: "a loop whose rounds may differ among lanes".
  std::string obstacle;
};

/// Sites are checked against every kernel that reaches them, in every unit.
std::vector<LockstepKernel> findLockstepKernels(llvm::ArrayRef<hpc::UnitOp> units);

/// The diagnostic for a kernel that is left as it is.
Diagnostic describeLockstep(const LockstepKernel &kernel, Severity severity);

} // namespace hpcm

#endif
