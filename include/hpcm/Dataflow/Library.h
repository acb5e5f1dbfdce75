#ifndef HPCM_DATAFLOW_LIBRARY_H
#define HPCM_DATAFLOW_LIBRARY_H

#include "hpcm/Dialect/Ops.h"

/// What is known of the functions that have no body in the tree.
namespace hpcm::dataflow {

/// What code does besides reading and writing the program's memory.
enum Trait : unsigned {
  /// Reads or writes a file or the terminal, which other ranks may see.
  doesIo = 1 << 0,
  /// May do anything.
  isUnknown = 1 << 1,
  /// Sends, receives or waits.
  communicates = 1 << 2,
  /// Makes a call of MPI's that nothing may be pending across, such as a barrier.
  needsQuiet = 1 << 3,
  usesDevice = 1 << 4,
  copiesForDevice = 1 << 5,
  joinsThreads = 1 << 6,
  /// Has state of its own, as `rand` has, or allocates.
  keepsState = 1 << 7,
  /// Has a loop or a launch.
  takesLong = 1 << 8,
  /// May leave the statement that it is in, or be jumped into.
  jumps = 1 << 9,
  mayEndProgram = 1 << 10,
};

enum class LibraryKind {
  /// Touches only what its arguments lead to, and may return a pointer into that.
  onArguments,
  /// The same, and the pointers that are stored there may move between them.
  movesContents,
  allocates,
  reallocates,
  /// Stores a new allocation through its first argument.
  allocatesInto,
  /// Gives a pointer, reference or iterator to the elements of a `std::vector`.
  vectorElements,
  /// Reads the vector, and not its elements.
  vectorSize,
  /// May replace the storage of vectors of numbers, or pass it from one to another.
  vectorChange,
  /// Gives an element of a `std::array`.
  arrayElements,
  /// An operator of an iterator into a vector.
  iterates,
  /// May keep its arguments.
  retains,
};

struct LibraryFunction {
  LibraryKind kind;
  unsigned traits = 0;
};

LibraryFunction describeLibrary(mlir::Operation *declaration);
/// Whether a call may write through its argument at `index`, the object being the first.
bool mayWrite(mlir::Operation *declaration, unsigned index);

unsigned traitsOf(const api::Name &function);
/// Whether a function of the API may use a pointer that it is given after it is done.
bool retainsPointers(const api::Name &function);
bool isWritten(api::Role role);
bool isBuffer(api::Role role);
/// The argument of an API call that has this role, or null.
mlir::Value argumentWith(mlir::Operation *call, api::Role role);
bool hasRole(const api::Name &function, api::Role role);
/// The constant of the API that `value` is written as, or null.
const api::Name *apiConstantOf(mlir::Value value);
/// Of an element of a predefined datatype. Zero for any other.
int64_t bytesOfDatatype(llvm::StringRef legacyName);

} // namespace hpcm::dataflow

#endif
