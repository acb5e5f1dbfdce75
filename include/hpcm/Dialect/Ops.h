#ifndef HPCM_DIALECT_OPS_H
#define HPCM_DIALECT_OPS_H

#include "hpcm/Api/Api.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/ExtensibleDialect.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "hpcm/Dialect/Dialect.h.inc"
#include "hpcm/Dialect/Enums.h.inc"
#define GET_ATTRDEF_CLASSES
#include "hpcm/Dialect/Attributes.h.inc"
#define GET_TYPEDEF_CLASSES
#include "hpcm/Dialect/Types.h.inc"
#define GET_OP_CLASSES
#include "hpcm/Dialect/Ops.h.inc"

namespace hpcm::hpc {

/// The row of the API table that `op` calls, or null. Such an op's operands are the call's
/// arguments, and its one mark is the function's name.
const api::Name *apiFunctionOf(mlir::Operation *op);

mlir::Operation *createApiCall(mlir::OpBuilder &builder, mlir::Location location,
                               const api::Name &function, mlir::ValueRange arguments,
                               mlir::TypeRange result);

/// The CUDA variable that an index op reads a component of; empty for any other op.
llvm::StringRef indexVariableOf(mlir::Operation *op);
bool isIndexVariable(llvm::StringRef name);

/// The name in the source of a function, kernel or variable.
llvm::StringRef sourceNameOf(mlir::Operation *definition);

} // namespace hpcm::hpc

#endif
