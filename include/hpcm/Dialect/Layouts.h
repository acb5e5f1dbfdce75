#ifndef HPCM_DIALECT_LAYOUTS_H
#define HPCM_DIALECT_LAYOUTS_H

#include "mlir/IR/BuiltinAttributes.h"

/// Where the numbers and pointers of each type lie, in a unit that is to have checkpoints.
namespace hpcm::hpc {

/// On a unit: a dictionary of layouts, by a key for each type.
inline constexpr llvm::StringLiteral layoutsAttribute = "hpc.layouts";
/// On a unit: pairs of keys. A pointer to the first may stand for one to the second.
inline constexpr llvm::StringLiteral castsAttribute = "hpc.casts";
/// On a variable, a reference or `this`: the key of the object's type, or of its elements'.
inline constexpr llvm::StringLiteral layoutAttribute = "hpc.layout";

struct Layout {
  struct Part {
    uint64_t offset, count;
    std::string key;
    /// Empty for a field of a system header.
    std::string field;
  };

  static Layout from(mlir::Attribute attribute);
  mlir::Attribute toAttribute(mlir::MLIRContext *context) const;

  /// One of the kinds of docs/checkpoint-memory.md, or "refused".
  std::string kind;
  uint64_t size = 0;
  /// The key of what a pointer or vector leads to; the name of a polymorphic class at run time; or
  /// why it is refused.
  std::string detail = {};
  std::vector<Part> parts = {};
};

} // namespace hpcm::hpc

#endif
