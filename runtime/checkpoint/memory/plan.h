// What the compiler has found out about the program's types and variables. Its text is described in
// docs/checkpoint-memory.md.
#pragma once

#include <algorithm>
#include <deque>
#include <map>
#include <string>
#include <utility>
#include <vector>

namespace hpcm::checkpoint::memory {

/// Of a variable or a field. Each has a letter in the plan.
enum Trait : unsigned {
  /// Only the set-up writes it, and later code reads it.
  fixed = 1 << 0,
  /// No later code names it, so it needs no check.
  unread = 1 << 1,
  /// It differs from run to run, as timings do. It is always saved, and so is what it points to.
  varies = 1 << 2,
  /// A number that may hold an address.
  address = 1 << 3,
  /// It is neither saved nor checked.
  ignored = 1 << 4,
  /// The numbers that it points to are dead.
  scratch = 1 << 5,
  /// A variable that counts only if another one leads to it.
  weak = 1 << 6,
  /// A variable that cannot be written.
  constant = 1 << 7,
  /// A static variable whose initializer runs on first use.
  guarded = 1 << 8,
  /// A variable that may lie on the device.
  onDevice = 1 << 9,
  /// What a reference or `this` stands for, which may be a part of something else.
  referent = 1 << 10,
  /// A record that is written as a whole, so that none of its fields is fixed.
  overwritten = 1 << 11,
  /// The characters of a string. Their number may vary too, so they count as made by the loop.
  text = 1 << 12,
};

struct Type;

struct Part {
  std::size_t offset, count;
  const Type *type;
  unsigned traits;

  std::size_t end() const;
};

struct Type {
  enum class Kind {
    number,
    real,
    pointer,
    /// Three pointers, of which the first two bound its elements.
    vector,
    record,
    /// Of a container. It lies at the start of its block.
    node,
    /// A union, any word of which may be a pointer.
    overlay,
    stream,
    ignored,
    /// The rest are only pointed to.
    file,
    handle,
    unknown,
  };

  Kind kind = Kind::unknown;
  std::size_t size = 0;
  /// Of a pointer or a vector.
  const Type *target = nullptr;
  std::vector<Part> parts = {};
  /// What the program casts pointers to this type to.
  std::vector<const Type *> casts = {};
  /// What `typeid` names a polymorphic class.
  std::string runtimeName = {};
  /// Its bytes can be saved as they are.
  bool isPlain = false;
  /// It is plain, and each of its bytes is checked.
  bool isDense = false;
};

inline std::size_t Part::end() const { return offset + count * type->size; }

struct Variable {
  const Type *type;
  unsigned traits;
  std::string name;
};

struct CallSite {
  int caller;
  std::vector<int> callees;
};

struct Plan {
  /// Throws a Refusal if the text is malformed.
  explicit Plan(const char *const *lines);
  Plan(const Plan &) = delete;
  Plan &operator=(const Plan &) = delete;

  std::string fingerprint;
  bool roundsAddresses = false;
  std::deque<Type> types;
  std::map<std::string, const Type *, std::less<>> polymorphic;
  std::vector<Variable> variables;
  /// The loop is in function 0.
  std::vector<CallSite> sites;
};

/// Calls `visit` with each run of numbers, and each other leaf, of `part` that overlaps the bytes
/// [begin, end). It passes over what is plain, unless `wantsPlain`.
template <class Visit>
void forEachLeaf(const Part &part, std::size_t begin, std::size_t end, bool wantsPlain,
                 const Visit &visit) {
  const Type &type = *part.type;
  const bool isPlain = type.isPlain && !(part.traits & (varies | address | ignored));
  if (part.offset >= end || part.end() <= begin || !type.size || (isPlain && !wantsPlain))
    return;
  const std::size_t first = begin > part.offset ? (begin - part.offset) / type.size : 0;
  const std::size_t last = std::min(part.count, (end - part.offset + type.size - 1) / type.size);
  if ((part.traits & ignored) || (type.parts.empty() && type.isPlain) ||
      (type.isDense && part.count > 1))
    return visit(Part{part.offset + first * type.size, last - first, &type,
                      part.count > 1 ? part.traits & ~fixed : part.traits});
  for (std::size_t index = first; index < last; ++index) {
    const std::size_t offset = part.offset + index * type.size;
    if (type.parts.empty())
      visit(Part{offset, 1, &type, part.traits});
    const unsigned lost = part.count > 1 || (part.traits & overwritten) ? unsigned{fixed} : 0;
    for (const Part &inner : type.parts)
      forEachLeaf({offset + inner.offset, inner.count, inner.type,
                   (inner.traits & ~lost) | (part.traits & ~fixed)},
                  begin, end, wantsPlain, visit);
  }
}

} // namespace hpcm::checkpoint::memory
