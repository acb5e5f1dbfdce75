#ifndef HPCM_SIMULATION_OUTLINE_H
#define HPCM_SIMULATION_OUTLINE_H

#include "hpcm/Dialect/Ops.h"

#include "llvm/ADT/SetVector.h"

/// What code may do, for where the simulation does not follow it op by op.
namespace hpcm::simulation {

enum Activity : unsigned {
  usesApi = 1 << 0,
  /// Sends, receives, or makes a collective call.
  communicates = 1 << 1,
  startsReceives = 1 << 2,
  completesRequests = 1 << 3,
  usesDevice = 1 << 4,
  startsOrEndsMpi = 1 << 5,
  /// Calls a function of the program's whose body is missing.
  runsUnknownCode = 1 << 6,
  usesMpi = 1 << 7,
  waitsAtBarrier = 1 << 8,
  anyActivity = (1 << 9) - 1,
  /// Calls through a pointer, or hands a function to a library.
  callsIndirectly = 1 << 9,
};

/// Without what the callees do, until `Program` has completed it.
struct Outline {
  unsigned activities = 0;
  /// Each is an alias class: see `Memory`.
  llvm::SetVector<mlir::Attribute> writes;
  /// Local variables and references that are written.
  llvm::SetVector<mlir::Value> variables;
  llvm::SetVector<mlir::StringAttr> callees, addressesTaken;
  /// Unqualified names.
  llvm::SetVector<mlir::StringAttr> virtualCallees;
  /// Globals that are given the rank in `MPI_COMM_WORLD`, or its size. `writes` lacks them.
  llvm::SetVector<mlir::StringAttr> rankHolders, sizeHolders;
};

using SymbolLookup = llvm::function_ref<mlir::Operation *(mlir::StringAttr)>;
Outline outlineOf(mlir::Operation *op, SymbolLookup lookUp);

/// On a function or global: its outline, so that its body need not be read.
inline constexpr llvm::StringLiteral outlineAttribute = "hpc.outline";
mlir::Attribute toAttribute(const Outline &outline, mlir::MLIRContext *context);
Outline fromAttribute(mlir::Attribute attribute);

/// The alias classes of a global, of a static local, and of all objects of a type.
mlir::StringAttr classOfGlobal(mlir::StringAttr symbol);
mlir::Attribute classOfStatic(hpc::VarOp variable);
mlir::Attribute classOfType(mlir::Type type);
/// That of the elements of containers.
mlir::StringAttr classOfElements(mlir::MLIRContext *context);

/// What a pointer or reference of this type leads to; any other type is itself.
mlir::Type targetOf(mlir::Type type);
inline bool isAddress(mlir::Type type) { return mlir::isa<hpc::PointerType, hpc::RefType>(type); }
/// What remains of `type` without its array dimensions.
mlir::Type elementOf(mlir::Type type);
/// A function's name without its scope and template arguments, and its scope without the latter.
std::pair<std::string, std::string> splitName(llvm::StringRef sourceName);
/// Whether a function of a system header may write through this argument of a call.
bool mayWriteArgument(hpc::FuncOp callee, unsigned index);
bool isIterator(mlir::Type type);
/// Whether a library that is given such a value may call back into the program.
bool isCallable(mlir::Value value);

} // namespace hpcm::simulation

#endif
