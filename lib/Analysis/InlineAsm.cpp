#include "hpcm/Analysis/Checks.h"
#include "hpcm/Analysis/KernelFacts.h"
#include "hpcm/Dialect/Anchors.h"

using namespace mlir;

namespace hpcm {

void checkInlineAsm(hpc::UnitOp unit, Severity severity, Diagnostics &diagnostics) {
  SymbolTable symbols(unit);
  for (hpc::KernelOp kernel : unit.getOps<hpc::KernelOp>())
    for (Operation *function : KernelFacts(kernel, symbols).functions)
      function->walk([&](hpc::OpaqueOp op) {
        Place place = hpc::placeOf(op.getLoc());
        if (op.getConstruct() == "asm" && !StringRef(place.file).starts_with("/"))
          diagnostics.add(
              {place, severity, "inline-asm",
               "inline PTX cannot run on cpu; use the matching CUDA intrinsic, or keep "
               "it under '#ifdef HPCM_DEVICE_CUDA' with plain code in the other branch"});
      });
}

} // namespace hpcm
