// The buffer arguments of the collectives that move data.
#ifndef HPCM_COMM_API_LAYOUT_H
#define HPCM_COMM_API_LAYOUT_H

#include "comm/collective/collective.h"

namespace hpcm::comm {

/// The arguments that describe one buffer.
struct Single {
  Buffer checked() const { return Buffer::fromArguments(start, count, type); }
  std::optional<Buffer> unlessInPlace() const {
    return start == HPCM_IN_PLACE ? std::nullopt : std::optional(checked());
  }

  const void *start;
  int count;
  HPCM_Datatype type;
};

/// The arguments that describe a block for each rank: plain, or in the `v` or `w` form.
class Layout {
public:
  Layout(const void *start, int count, HPCM_Datatype type)
      : start(start), count(count), type(type) {}
  Layout(const void *start, const int *counts, const int *displacements, HPCM_Datatype type)
      : sizes(Sizes::Varying), start(start), counts(counts), displacements(displacements),
        type(type) {}
  Layout(const void *start, const int *counts, const int *displacements, const HPCM_Datatype *types)
      : sizes(Sizes::Varying), start(start), counts(counts), displacements(displacements),
        types(types) {}
  Layout(const void *start, const int *counts, const HPCM_Aint *addresses,
         const HPCM_Datatype *types)
      : sizes(Sizes::Varying), start(start), counts(counts), addresses(addresses), types(types) {}

  bool inPlace() const { return start == HPCM_IN_PLACE; }

  Blocks blocks(int number) const {
    if (sizes == Sizes::Varying && number > 0) {
      required(counts, "the array of counts");
      if (!addresses)
        required(displacements, "the array of displacements");
    }
    Blocks all;
    all.reserve(number);
    for (int rank = 0; rank < number; ++rank)
      all.push_back(block(rank));
    return all;
  }

  const Sizes sizes = Sizes::Equal;

private:
  Buffer block(std::ptrdiff_t rank) const {
    if (types || addresses)
      return Buffer::fromArguments(start, counts[rank],
                                   (&required(types, "the array of types"))[rank],
                                   addresses ? addresses[rank] : displacements[rank]);
    const int length = counts ? counts[rank] : count;
    const std::ptrdiff_t first = counts ? displacements[rank] : rank * count;
    return Buffer::fromArguments(start, length, type,
                                 length ? first * datatypes[type].extent() : 0);
  }

  const void *start;
  int count = 0;
  const int *counts = nullptr;
  const int *displacements = nullptr;
  const HPCM_Aint *addresses = nullptr;
  HPCM_Datatype type = HPCM_DATATYPE_NULL;
  const HPCM_Datatype *types = nullptr;
};

} // namespace hpcm::comm

#endif
