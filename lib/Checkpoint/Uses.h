#ifndef HPCM_LIB_CHECKPOINT_USES_H
#define HPCM_LIB_CHECKPOINT_USES_H

#include "Periods.h"

namespace hpcm::checkpoint {

/// A variable's op, or the name of a field, which stands for all fields of that name.
using Name = const void *;
inline Name nameOfField(mlir::StringAttr field) { return field.getAsOpaquePointer(); }
/// Null unless `value` is a variable, a reference or a field.
Name nameOf(mlir::Value value, const dataflow::Linkage &linkage);

/// How some of a program's ops use each name.
struct Uses {
  Uses(const Ops &ops, const dataflow::Linkage &linkage);

  bool isOnlyRead(Name name) const { return named.contains(name) && !exposed.contains(name); }

  llvm::DenseSet<Name> named;
  /// Something other than a load uses it.
  llvm::DenseSet<Name> exposed;
  /// Something other than a load or an assignment does.
  llvm::DenseSet<Name> addressed;
  /// It is assigned as a whole, or a function without a body is given its address.
  llvm::DenseSet<Name> overwritten;
  /// It is loaded for something other than a subtraction.
  llvm::DenseSet<Name> notOnlySubtracted;
};

} // namespace hpcm::checkpoint

#endif
