#ifndef HPCM_LIB_CHECKS_OVERLAP_H
#define HPCM_LIB_CHECKS_OVERLAP_H

#include "hpcm/Simulation/Messaging.h"

namespace hpcm::simulation {

/// Bytes that are certainly touched. With no length, it is the element at `address`.
struct Stretch {
  Value address;
  std::optional<int64_t> bytes = {};

  bool isWholeObject() const {
    return address.index() == 0 && bytes && bytes == address.object->bytes;
  }
};

/// None if it may be empty, or if its datatype is not known. Of one with holes, its start.
inline std::optional<Stretch> stretchOf(const Buffer &buffer) {
  if (buffer.isUsed != Truth::Yes || !buffer.address.isAddress() || !buffer.datatype ||
      buffer.count.is(0) || (buffer.peer && buffer.peer->isNamed("MPI_PROC_NULL")))
    return std::nullopt;
  const bool isDense = buffer.datatype->count == buffer.datatype->extent;
  return Stretch{buffer.address, isDense ? buffer.bytes() : std::nullopt};
}

inline bool overlap(const Stretch &first, const Stretch &second) {
  if (first.address.object != second.address.object)
    return false;
  if (first.address.isSameAs(second.address) || first.isWholeObject() || second.isWholeObject())
    return true;
  const std::optional<int64_t> each = bytesOf(first.address.object->element);
  if (!each || !first.address.hasIndex || !second.address.hasIndex)
    return false;
  const int64_t distance = (second.address.number - first.address.number) * *each;
  return distance > 0 ? distance < first.bytes.value_or(0) : -distance < second.bytes.value_or(0);
}

} // namespace hpcm::simulation

#endif
