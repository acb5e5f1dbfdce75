#ifndef HPCM_SIMULATION_MEMORY_H
#define HPCM_SIMULATION_MEMORY_H

#include "hpcm/Simulation/Value.h"

#include <map>

namespace hpcm::simulation {

/// A write to a whole object, or to every object of a class.
struct Overwrite {
  enum class With { Unknown, Zero, Nothing };

  Time time = 0;
  const Guard *guard = nullptr;
  With with = With::Unknown;
  Identity identity = 0;
};
using Overwrites = llvm::SmallVector<Overwrite, 1>;

/// The objects that a write may hit when its target is not known: all fields of one name, one
/// global, or all objects of one type whose address has been kept somewhere.
struct AliasClass {
  Overwrites ofAll;
  /// Writes to known objects of the class, which an unknown object may be.
  Overwrites ofSome;
};

/// A variable, an allocation or a field: a row of elements, with arrays of arrays flattened. An
/// element of class type is an object of its own, and the parent of its fields.
struct Object {
  enum class Space { Automatic, Static, Heap, Pinned, Managed, Device };
  struct Version {
    Time time;
    const Guard *guard;
    Value value;
  };

  const Object &root() const { return parent ? parent->root() : *this; }
  bool isWithin(const Object &other) const {
    return this == &other || (parent && parent->isWithin(other));
  }

  Object *parent = nullptr;
  /// Where it is declared or allocated; may be null.
  mlir::Operation *origin = nullptr;
  /// Of a variable or field.
  llvm::StringRef name;
  /// Null while an allocation has not been used.
  mlir::Type element;
  std::optional<int64_t> bytes;
  Space space = Space::Heap;
  Time created = 0;
  Identity identity = 0;
  /// It is whatever an unknown pointer leads to, so it may be another object too.
  bool isSymbolic = false;
  /// Its address has been kept, so a write through any pointer may hit it.
  bool isExposed = false;
  /// Programs send a run of scalar fields from the address of the first.
  bool isScalarField = false;
  /// A watcher wants to hear of each access to it.
  bool isWatched = false;

private:
  friend class Memory;
  AliasClass *byName = nullptr, *byType = nullptr;
  Time changed = 0;
  Overwrites overwrites;
  llvm::DenseMap<int64_t, llvm::SmallVector<Version, 1>> cells;
  llvm::DenseMap<std::pair<int64_t, mlir::Attribute>, Object *> children;
};

/// The memory of one rank. Each cell keeps what was written under each guard, so no state is copied
/// at a branch: a load takes the versions that can have reached it.
class Memory {
public:
  Memory(Guards &guards, mlir::MLIRContext &context, Identity salt);

  /// `type` may be null. `aliasClass` is that of a global.
  Object &create(mlir::Operation *origin, Object::Space space, mlir::Type type,
                 Overwrite::With contents, mlir::Attribute aliasClass = {});
  /// An address for any pointer, to elements of `type`.
  Value resolve(const Value &pointer, mlir::Type type);
  /// `pointer + count`, for a pointer to `type`.
  Value advance(const Value &pointer, mlir::Type type, const Value &count);
  Value field(const Value &record, mlir::StringAttr name, mlir::Type type);

  /// These take addresses, and a `type` that is no class.
  Value load(const Value &address, mlir::Type type);
  void store(const Value &address, mlir::Type type, const Value &value);
  /// Gives the object of class type at `address` the fields of `value`.
  void assignRecord(const Value &address, const Value &value);
  void assignArray(const Value &address, const Value &value);
  /// Whether the cells of `object` can be read as `type`. An allocation takes its first.
  bool accepts(Object &object, mlir::Type type);
  /// What `write` stores has been there since the program started.
  void atStart(llvm::function_ref<void()> write);

  void overwrite(Object &object, Overwrite::With with, Identity identity);
  void forget(Object &object) { overwrite(object, Overwrite::With::Unknown, fresh()); }
  void forgetClass(mlir::Attribute aliasClass);
  /// All that code outside the tree can reach.
  void forgetAllShared();
  static void expose(const Value &value) {
    if (value.isAddress())
      value.object->isExposed = true;
  }

  /// `whenTrue` if the condition with this identity holds, else `whenFalse`.
  Value merge(Identity condition, const Value &whenTrue, const Value &whenFalse) const;
  /// Equal to no other, in any rank.
  Identity fresh() { return mix(salt, guards.tick()); }
  /// Differs between the ranks.
  const Identity salt;

private:
  struct LastOverwrites {
    Overwrite certain, possible;
  };
  LastOverwrites lastOverwritesOf(const Object &object) const;
  void record(Overwrites &history, Overwrite::With with, Identity identity);
  void noteAliases(Object &object);
  void setType(Object &object, mlir::Type type);
  Object &child(Object &parent, int64_t index, mlir::StringAttr name, mlir::Type type);
  Object &recordAt(const Value &address);
  void copyContents(Object &to, Object &from, int64_t offset = 0);
  /// When and under which guard a write counts as made.
  std::pair<Time, const Guard *> stamp();

  Guards &guards;
  std::deque<Object> objects;
  llvm::DenseMap<Identity, Object *> symbolic;
  std::map<const void *, AliasClass> classes;
  AliasClass *exposed;
  Overwrites globals;
  bool isAtStart = false;
};

} // namespace hpcm::simulation

#endif
