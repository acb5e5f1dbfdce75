#ifndef HPCM_SIMULATION_PROGRAM_H
#define HPCM_SIMULATION_PROGRAM_H

#include "hpcm/Simulation/Outline.h"

#include "llvm/Support/Error.h"

#include <deque>

namespace hpcm::simulation {

/// The host code and kernels of `unit`, in the form that `Program` reads. Empty for a unit that is
/// not whole, since it proves nothing, and for the device's side of a file.
std::string saveUnit(hpc::UnitOp unit);

struct Unit;

/// A function, kernel or global of one unit.
struct Definition {
  mlir::Operation *op = nullptr;
  Unit *unit = nullptr;
  /// Its unqualified name, and its scope. Neither has template arguments.
  std::string name, scope;
  /// A function has a body, or a global has storage.
  bool isDefined = false;
  /// Its own, and those of all that it may call.
  unsigned activities = 0;
  bool isCalled = false;

private:
  friend class Program;
  Outline outline;
  std::vector<Definition *> callees;
  std::optional<std::vector<mlir::Attribute>> allWrites;
};

/// What some code and all that it calls may do.
struct Behaviour {
  unsigned activities = 0;
  llvm::ArrayRef<mlir::Attribute> writes = {};
  llvm::ArrayRef<mlir::Value> variables = {};
};

/// The units of a tree, joined by name as a linker would. A body is read when it is first needed,
/// since those of a large tree do not fit in memory together.
class Program {
public:
  explicit Program(mlir::MLIRContext &context);
  Program(const Program &) = delete;
  ~Program();

  /// Takes what `saveUnit` gave, which must outlive the program.
  llvm::Error add(llvm::StringRef saved);
  /// Call it once, after the last `add`.
  void link();

  /// What `symbol` means in `unit`. A tree may hold several programs, so of several definitions
  /// the nearest in the tree is taken. It is not `isDefined` if there is none, or no nearest.
  Definition &resolve(Unit &unit, mlir::StringAttr symbol);
  /// The version of a virtual `method` for an object of `type`; null if that is not certain.
  Definition *overrider(Definition &method, mlir::Type type);
  /// Empty if there is none.
  mlir::Region &bodyOf(Definition &definition);

  Behaviour behaviourOf(Definition &function);
  Behaviour behaviourOf(mlir::Operation *op, Unit &unit);
  /// Of all the initializers that run before `main`.
  Behaviour behaviourAtStart() { return behaviourOf(start); }
  Behaviour behaviourOfIndirectCall() { return behaviourOf(indirect); }

  /// The parameters through which a kernel writes, as far as its code shows.
  llvm::ArrayRef<unsigned> writtenParameters(Definition &kernel);

  /// Whether any code may change this global.
  bool isEverWritten(mlir::StringAttr symbol) const;
  /// Whether nothing but `MPI_Comm_rank`, or `MPI_Comm_size`, ever sets this global.
  bool holdsRank(mlir::StringAttr symbol) const { return rankHolders.contains(symbol); }
  bool holdsSize(mlir::StringAttr symbol) const { return sizeHolders.contains(symbol); }

  /// With a body, in the order of the units.
  std::vector<Definition *> functions, kernels;
  /// Of all the functions together.
  unsigned activities = 0;
  mlir::MLIRContext &context;

private:
  void findCallees(Definition &definition);
  void findHolders();
  void spreadActivities();

  std::vector<std::unique_ptr<Unit>> units;
  std::deque<Definition> definitions;
  llvm::DenseMap<mlir::StringAttr, llvm::SmallVector<Definition *, 1>> bySymbol;
  llvm::StringMap<llvm::SmallVector<Definition *, 1>> methods;
  /// These stand for the parts of functions, and for sets of functions.
  std::map<mlir::Operation *, Definition> parts;
  Definition start, indirect;
  std::map<Definition *, llvm::SmallVector<unsigned>> kernelWrites;
  llvm::DenseSet<mlir::Attribute> written;
  llvm::DenseSet<mlir::StringAttr> rankHolders, sizeHolders;
};

} // namespace hpcm::simulation

#endif
