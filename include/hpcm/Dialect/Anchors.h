#ifndef HPCM_DIALECT_ANCHORS_H
#define HPCM_DIALECT_ANCHORS_H

#include "hpcm/Dialect/Ops.h"
#include "hpcm/Report/Diagnostic.h"

/// How ops are tied to the text that they came from.
namespace hpcm::hpc {

/// On a problem: the code builds as it is for the cuda device.
inline constexpr llvm::StringLiteral worksOnCudaAttribute = "hpc.works_on_cuda";
/// On a unit: it uses a library whose declarations the parse lacks, so its errors prove nothing.
inline constexpr llvm::StringLiteral lacksLibraryAttribute = "hpc.lacks_library";
/// On a preprocessed unit: the spans of the kernels that its host code casts to `void *`.
inline constexpr llvm::StringLiteral castKernelsAttribute = "hpc.cast_kernels";

/// On a unit: its host code is reduced to the ops that a migration prints, so no pass may change
/// it.
inline constexpr llvm::StringLiteral summaryAttribute = "hpc.summary";

/// Null for an op that a pass, or a person, has added.
TextLoc textOf(mlir::Operation *op);
SpanAttr spanOf(mlir::Operation *op);
/// Null where the op has no such mark, or no text of the tree spells it.
SpanAttr markOf(mlir::Operation *op, unsigned index);
Place placeOf(mlir::Location location);
Place placeAt(llvm::StringRef path, llvm::StringRef contents, unsigned offset);

std::string checksumOf(llvm::StringRef contents);

/// Whether dropping `op` would change the program. Such ops have a fixed place and order.
bool hasEffects(mlir::Operation *op);

/// Hashes what an op is, apart from which values its operands are: its name, attributes and types,
/// and the order of the effects in its regions. The hash is the same in every process.
class Digester {
public:
  uint64_t digest(mlir::Operation *op);

private:
  template <typename Printable>
  uint64_t hashPrinted(Printable printable);

  llvm::DenseMap<const void *, uint64_t> printed;
};

/// Records in each op's location what the op and its operands are now.
void recordAsOriginal(UnitOp unit);

} // namespace hpcm::hpc

#endif
