#include "Watchers.h"

namespace hpcm::simulation {

Place placeOf(const Site &site) {
  const Place place = hpc::placeOf(site.op->getLoc());
  const bool isInTree = !place.file.empty() && !place.file.starts_with('/');
  if (!isInTree && site.caller)
    return placeOf(*site.caller);
  // Only an op that a finding is likely to be about has kept its place.
  return place.file.empty() ? placeOf({site.op->getParentOp()}) : place;
}

Note noteAt(const Site &site, const llvm::Twine &message) { return {placeOf(site), message.str()}; }

std::string describe(const Object &object) {
  return object.name.empty() || object.name.starts_with("(") ? "the buffer"
                                                             : "'" + object.name.str() + "'";
}

std::vector<Note> originOf(const Object &object) {
  const Place place = object.origin ? hpc::placeOf(object.origin->getLoc()) : Place();
  if (place.file.empty() || place.file.starts_with('/') || object.parent)
    return {};
  return {{place,
           describe(object) + (object.name.empty() ? " is allocated here" : " is declared here")}};
}

std::string describe(const Signature &signature) {
  return (signature.count ? std::to_string(*signature.count) + " " : "") +
         signature.type->legacy.str();
}

std::string calleeOf(mlir::Operation *call) {
  auto direct = mlir::dyn_cast<hpc::CallOp>(call);
  mlir::Operation *callee =
      direct ? mlir::SymbolTable::lookupNearestSymbolFrom(call, direct.getCalleeAttr()) : nullptr;
  return callee ? "'" + splitName(hpc::sourceNameOf(callee)).first + "'" : "this call";
}

} // namespace hpcm::simulation
