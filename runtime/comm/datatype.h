#ifndef HPCM_COMM_DATATYPE_H
#define HPCM_COMM_DATATYPE_H

#include "comm/handle_table.h"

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

  std::ptrdiff_t extent() const { return bounds.upper - bounds.lower; }
  /// Whether one element's data is a single block.
  bool solid() const { return runs.size() == 1 && runs[0].count == 1; }
  /// How many basic elements `bytes` of packed data hold; nothing if they end inside one.
  std::optional<std::size_t> elementsIn(std::size_t bytes) const;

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
  bool committed = false;
  std::string name;
};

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

void defineBasicDatatypes();

} // namespace hpcm::comm

#endif
