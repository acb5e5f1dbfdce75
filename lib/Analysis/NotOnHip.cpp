#include "hpcm/Analysis/Checks.h"
#include "hpcm/Dialect/Anchors.h"

#include "llvm/ADT/StringSet.h"

using namespace mlir;

namespace hpcm {

void checkNotOnHip(hpc::UnitOp unit, Severity severity, Diagnostics &diagnostics) {
  static const llvm::StringSet<> lacking = {
#include "hpcm/Api/NotOnHip.inc"
  };
  unit->walk([&](Operation *op) {
    const api::Name *function = hpc::apiFunctionOf(op);
    auto constant = dyn_cast<hpc::ApiConstantOp>(op);
    StringRef name = function ? function->legacy : constant ? constant.getLegacyName() : "";
    if (!lacking.contains(name))
      return;
    if (Place place = hpc::placeOf(op->getLoc()); !StringRef(place.file).starts_with("/"))
      diagnostics.add({place, severity, "not-on-hip",
                       "HIP lacks '" + name.str() +
                           "', so on hip the call gives hpcmErrorNotSupported; do without it under "
                           "'#ifdef HPCM_DEVICE_HIP'"});
  });
}

} // namespace hpcm
