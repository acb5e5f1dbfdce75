#ifndef HPCM_DIALECT_SOURCEFACTS_H
#define HPCM_DIALECT_SOURCEFACTS_H

#include "llvm/ADT/StringRef.h"

/// Attributes that hold what the types and ops leave out, and that following a whole program needs.
namespace hpcm::hpc {

/// On a function or global: no other unit can name it.
inline constexpr llvm::StringLiteral internalAttribute = "hpc.internal";
/// On a global: this unit defines it.
inline constexpr llvm::StringLiteral definedAttribute = "hpc.defined";
/// On a function: a system header or the compiler declares it. On a global: its initializer lies
/// outside the tree.
inline constexpr llvm::StringLiteral systemAttribute = "hpc.system";
/// On a function: it never returns.
inline constexpr llvm::StringLiteral noReturnAttribute = "hpc.no_return";
/// On a member function that is not static.
inline constexpr llvm::StringLiteral methodAttribute = "hpc.method";
/// On a function: a bit for each argument of a call, the object first, that refers to `const`.
inline constexpr llvm::StringLiteral constantArgumentsAttribute = "hpc.constant_arguments";
/// On a constant: the API's constant that it was defined as.
inline constexpr llvm::StringLiteral standsForAttribute = "hpc.stands_for";
/// On an opaque member initializer or initializer list: the names of the fields that it sets.
inline constexpr llvm::StringLiteral fieldsAttribute = "hpc.fields";
/// On an opaque OpenMP directive: its clauses may leave it with one thread.
inline constexpr llvm::StringLiteral maybeSerialAttribute = "hpc.maybe_serial";

/// The constructs of opaque ops that are not named after a class of Clang's.
/// Its operands are the method, the object and the arguments.
inline constexpr llvm::StringLiteral virtualCallConstruct = "virtual call";
/// Its first operand is the number of elements.
inline constexpr llvm::StringLiteral newArrayConstruct = "new[]";
inline constexpr llvm::StringLiteral placementNewConstruct = "placement new";

} // namespace hpcm::hpc

#endif
