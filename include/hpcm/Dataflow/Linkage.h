#ifndef HPCM_DATAFLOW_LINKAGE_H
#define HPCM_DATAFLOW_LINKAGE_H

#include "hpcm/Dialect/Ops.h"

#include "llvm/ADT/StringSet.h"

/// What the host code of a whole program may read, write and call. Unlike the simulation, which
/// speaks only where it is sure, all of this errs on the side of "may".
namespace hpcm::dataflow {

/// The units of a module, joined by name.
class Linkage {
public:
  explicit Linkage(mlir::ModuleOp module);

  /// The declaration in the unit of `user`.
  mlir::Operation *declarationOf(mlir::Operation *user, mlir::FlatSymbolRefAttr symbol) const;
  /// The bodies that a function or kernel may have: a tree may hold several programs.
  llvm::SmallVector<mlir::Operation *, 1> definitionsOf(mlir::Operation *declaration) const;
  /// The one op that stands for a global in all units.
  mlir::Operation *globalOf(mlir::Operation *declaration) const;
  /// The member functions with this unqualified name; "~" gives all destructors.
  llvm::ArrayRef<mlir::Operation *> methodsNamed(llvm::StringRef name) const;

  /// Whether `__CUDA_ARCH__` gives a function other code on the device than is seen here.
  bool differsOnDevice(mlir::Operation *function) const { return twoSided.contains(function); }

  /// Whether any code calls this function, or names this constant, of the API.
  bool uses(llvm::StringRef legacyName) const { return used.contains(legacyName); }
  bool usesAnyStartingWith(llvm::StringRef prefix) const;

  /// Functions and kernels with a body. Equal copies of an inline function count once.
  std::vector<mlir::Operation *> functions;
  std::vector<hpc::GlobalOp> globals;
  std::vector<mlir::Operation *> mains;
  std::vector<mlir::Operation *> apiCalls;
  /// Code that is out of sight may call any function, and use any global, that is not static.
  bool isOpen = false;
  bool catchesExceptions = false;

private:
  void add(mlir::Operation *definition);

  llvm::DenseMap<std::pair<mlir::Operation *, mlir::Attribute>, mlir::Operation *> declarations;
  llvm::DenseMap<mlir::Attribute, llvm::SmallVector<mlir::Operation *, 1>> bySymbol;
  llvm::DenseMap<mlir::Operation *, mlir::Operation *> copies;
  llvm::StringMap<llvm::SmallVector<mlir::Operation *>> methods;
  llvm::StringSet<> used;
  llvm::DenseSet<mlir::Operation *> twoSided;
};

/// A function's name without its scope and template arguments.
std::string plainNameOf(mlir::Operation *function);
bool isConstructor(mlir::Operation *function);
/// Whether the first argument of a call is the object.
bool takesObject(mlir::Operation *function);
/// The function, kernel or global that `op` is or is in.
mlir::Operation *definitionAround(mlir::Operation *op);
/// A `goto` to it may make a loop that no op shows.
bool hasLabel(mlir::Operation *function);
mlir::Value beforeCasts(mlir::Value value);
/// Whether a local variable is only ever loaded and assigned, so that nothing can point to it.
bool isPrivate(hpc::VarOp variable);

} // namespace hpcm::dataflow

#endif
