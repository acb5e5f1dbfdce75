#ifndef HPCM_COMM_DATATYPE_H
#define HPCM_COMM_DATATYPE_H

#include "comm/attribute.h"
#include "common/device_memory.h"

#include <algorithm>
#include <cstddef>
#include <optional>

namespace hpcm::comm {

/// `count` blocks of `length` bytes, `stride` apart.
struct Run {
  std::ptrdiff_t offset;
  std::size_t length;
  std::size_t count = 1;
  std::ptrdiff_t stride = 0;
};

/// Byte offsets from a buffer's address.
struct Bounds {
  std::ptrdiff_t lower = 0;
  std::ptrdiff_t upper = 0;
};

/// Computes `out[i] = left[i] op right[i]`. `out` may be either operand.
using Combiner = void (*)(const void *left, const void *right, void *out, std::size_t count);

/// Each predefined operation's combiner for one type; null where it does not apply.
using Arithmetic = Combiner (*)(HPCM_Op);

struct Datatype : Counted<Datatype> {
  struct Part {
    Ref<const Datatype> type;
    std::size_t count;
  };

  /// The call that made a type, as HPCM_Type_get_contents tells it.
  struct Recipe {
    int combiner = HPCM_COMBINER_NAMED;
    std::vector<int> integers{};
    std::vector<HPCM_Aint> addresses{};
    std::vector<Ref<const Datatype>> types{};
  };

  std::ptrdiff_t extent() const { return bounds.upper - bounds.lower; }
  /// Whether one element's data is a single block.
  bool solid() const { return runs.size() == 1 && runs[0].count == 1; }
  /// How many basic elements `bytes` of packed data hold; nothing if they end inside one.
  std::optional<std::size_t> elementsIn(std::size_t bytes) const;
  /// The size of the first `count` basic elements of packed data.
  std::size_t sizeOfElements(std::size_t count) const;

  std::size_t size = 0;
  std::size_t elements = 0;
  std::size_t alignment = 1;
  Bounds bounds;
  /// Where the data itself begins and ends.
  Bounds trueBounds;
  /// Whether a bound was set by a marker or by resizing, and so holds in types built from this.
  bool fixedLower = false;
  bool fixedUpper = false;
  /// The data, in the order that it is sent.
  std::vector<Run> runs;
  /// The type signature; empty for a basic type.
  std::vector<Part> parts;
  Arithmetic arithmetic = nullptr;
  Number number = Number::none;
  /// Made when a kernel first packs this type.
  mutable std::shared_ptr<const DeviceLayout> deviceLayout;
  /// The predefined type that all the data has; null if it has several.
  HPCM_Datatype basis = HPCM_DATATYPE_NULL;
  bool committed = false;
  std::string name;
  Recipe recipe;
  Attributes attributes;
};

/// Calls `visit(offset, length)` for each block that holds the `size` bytes of data after the first
/// `skip`, in an endless array of `type`. Stops if `visit` returns false, and then returns false.
template <class Visit>
bool visitBlocks(const Datatype &type, std::size_t skip, std::size_t size, Visit visit) {
  if (size == 0)
    return true;
  if (type.solid() && type.extent() == static_cast<std::ptrdiff_t>(type.size))
    return visit(type.runs[0].offset + static_cast<std::ptrdiff_t>(skip), size);
  std::ptrdiff_t element = static_cast<std::ptrdiff_t>(skip / type.size) * type.extent();
  for (skip %= type.size;; element += type.extent()) {
    for (const Run &run : type.runs) {
      std::size_t block = std::min(skip / run.length, run.count);
      for (skip -= block * run.length; block < run.count; ++block, skip = 0) {
        const std::size_t length = std::min(run.length - skip, size);
        const std::ptrdiff_t start =
            element + run.offset + static_cast<std::ptrdiff_t>(block) * run.stride;
        if (!visit(start + static_cast<std::ptrdiff_t>(skip), length))
          return false;
        size -= length;
        if (size == 0)
          return true;
      }
    }
  }
}

/// Every constructor of the standard is a sequence of calls to repeat().
class DatatypeBuilder {
public:
  /// Adds `count` copies of `type`, the first at `offset` and the rest `stride` bytes apart.
  DatatypeBuilder &repeat(const Datatype &type, std::size_t count, std::ptrdiff_t offset,
                          std::ptrdiff_t stride);
  DatatypeBuilder &append(const Datatype &type, std::size_t count, std::ptrdiff_t offset = 0) {
    return repeat(type, count, offset, type.extent());
  }
  /// Rounds the extent up as a C compiler does for a struct, unless the upper bound is fixed.
  DatatypeBuilder &pad();
  DatatypeBuilder &resize(std::ptrdiff_t lower, std::ptrdiff_t extent);
  Ref<Datatype> finish() { return std::move(result); }

private:
  void widen(const Datatype &type, Bounds shift);
  void push(Run run);

  Ref<Datatype> result{new Datatype};
  bool empty = true;
};

extern HandleTable<Datatype> datatypes;
/// Whether the program has called HPCM_Get_address.
inline bool hasGivenAddress = false;

void defineBasicDatatypes();

/// A handle for a call to return: the predefined one, or a new one that the program must free.
HPCM_Datatype handleFor(const Datatype &type);

} // namespace hpcm::comm

#endif
