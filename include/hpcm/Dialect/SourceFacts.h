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

// Only a unit that is to be optimized, or to have checkpoints, has the next ones.

/// On a variable: it is a `restrict` pointer.
inline constexpr llvm::StringLiteral restrictAttribute = "hpc.restrict";
/// On a variable: it is `const`, `volatile` or `register`, so its bytes cannot be put back.
inline constexpr llvm::StringLiteral fixedAttribute = "hpc.fixed";
/// On a variable: 0 is a value of its type, which is written out. On a function: the same of its
/// result, if it has one.
inline constexpr llvm::StringLiteral takesZeroAttribute = "hpc.takes_zero";
/// On a member: it shares bytes with other members.
inline constexpr llvm::StringLiteral overlaidAttribute = "hpc.overlaid";
/// On a statement: the gap before it enters or leaves a branch of an `#if`, or may define a macro.
inline constexpr llvm::StringLiteral afterDirectiveAttribute = "hpc.after_directive";
/// On a statement: the gap before it holds an `#if` or a part of one.
inline constexpr llvm::StringLiteral afterConditionalAttribute = "hpc.after_conditional";
/// On a statement: the offsets between which its names mean what they mean in its own place.
inline constexpr llvm::StringLiteral reachAttribute = "hpc.reach";
/// On a unit: a condition that holds at the end of its file under other macros than were parsed.
inline constexpr llvm::StringLiteral otherMacrosAttribute = "hpc.other_macros";
/// On a unit: one of its inactive branches may assign or call.
inline constexpr llvm::StringLiteral inactiveCodeAttribute = "hpc.inactive_code";
/// On a unit: it has these attributes, and its statements.
inline constexpr llvm::StringLiteral optimizableAttribute = "hpc.optimizable";
/// On the module: code in another language may use the program's functions and variables.
inline constexpr llvm::StringLiteral foreignCallersAttribute = "hpc.foreign_callers";

// Only one that is to have checkpoints has these, and those of Layouts.h.

/// On a variable: no part of it can be written.
inline constexpr llvm::StringLiteral constantAttribute = "hpc.constant";
/// On a static variable: code runs to initialize or to destroy it.
inline constexpr llvm::StringLiteral runsCodeAttribute = "hpc.runs_code";
/// On a variable: it is declared as a reference.
inline constexpr llvm::StringLiteral referenceAttribute = "hpc.reference";
/// On a variable: it has static storage.
inline constexpr llvm::StringLiteral staticAttribute = "hpc.static";
/// On a variable: it is in an inline function of C++, or in a template.
inline constexpr llvm::StringLiteral inInlineAttribute = "hpc.in_inline";
/// On a variable: each thread has its own.
inline constexpr llvm::StringLiteral threadLocalAttribute = "hpc.thread_local";
/// On a function: the compiler writes it.
inline constexpr llvm::StringLiteral implicitAttribute = "hpc.implicit";
/// On a loop: the spans of all of it and of its body, if text can be added around both.
inline constexpr llvm::StringLiteral extentAttribute = "hpc.extent";

/// The constructs of opaque ops that are not named after a class of Clang's.
/// Its operands are the method, the object and the arguments.
inline constexpr llvm::StringLiteral virtualCallConstruct = "virtual call";
/// Its first operand is the number of elements.
inline constexpr llvm::StringLiteral newArrayConstruct = "new[]";
inline constexpr llvm::StringLiteral placementNewConstruct = "placement new";

} // namespace hpcm::hpc

#endif
