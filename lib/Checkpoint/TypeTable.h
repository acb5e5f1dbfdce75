#ifndef HPCM_LIB_CHECKPOINT_TYPETABLE_H
#define HPCM_LIB_CHECKPOINT_TYPETABLE_H

#include "hpcm/Dialect/Layouts.h"
#include "hpcm/Dialect/Ops.h"

#include "llvm/ADT/StringSet.h"

#include <deque>
#include <map>
#include <set>

namespace hpcm::checkpoint {

/// The layouts of all units, joined. It numbers those that are asked for, and all they lead to.
class TypeTable {
public:
  struct Entry {
    std::string key;
    hpc::Layout layout;
    /// Of a pointer or a vector.
    unsigned target = 0;
    /// One for each of the layout's.
    std::vector<unsigned> parts = {};
    std::set<unsigned> casts = {};

    bool hasTarget() const { return layout.kind == "pointer" || layout.kind == "vector"; }
    bool isNumber() const { return layout.kind == "number" || layout.kind == "real"; }
    bool isPolymorphic() const {
      return !hasTarget() && layout.kind != "refused" && !layout.detail.empty();
    }
  };

  explicit TypeTable(mlir::ModuleOp module);

  /// That of a variable, a reference or `this`.
  unsigned typeOf(mlir::Operation *object);
  const Entry &operator[](unsigned type) const { return entries[type]; }
  bool holdsPointers(unsigned type) const;
  /// Adds the types that only a cast or a virtual table leads to.
  void complete();
  /// `traitsOf` gives the letters of a field of some type.
  std::vector<std::string>
  print(llvm::function_ref<std::string(llvm::StringRef, unsigned)> traitsOf) const;

  size_t size() const { return entries.size(); }
  /// The polymorphic classes, once it is complete.
  std::vector<unsigned> classes;

private:
  unsigned find(mlir::Operation *unit, llvm::StringRef key);
  std::optional<unsigned> findKnown(mlir::Operation *unit, llvm::StringRef key) const;
  void findAmbiguous();

  std::vector<mlir::Operation *> units;
  /// A unit that has the whole type.
  llvm::StringMap<mlir::Operation *> homes;
  /// Units disagree about these, or about what they lead to.
  llvm::StringSet<> ambiguous;
  std::map<std::pair<mlir::Operation *, std::string>, unsigned> numbers;
  std::deque<Entry> entries;
};

} // namespace hpcm::checkpoint

#endif
