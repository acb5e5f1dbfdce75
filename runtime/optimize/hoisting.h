// Which copies between HPCM_Hoist_begin and HPCM_Hoist_end repeat an earlier one.
#ifndef HPCM_OPTIMIZE_HOISTING_H
#define HPCM_OPTIMIZE_HOISTING_H

#include <hpcm/call_site.h>

#include <cstddef>

namespace hpcm::optimize {

struct Copy {
  bool operator==(const Copy &) const = default;

  const void *to = nullptr, *from = nullptr;
  std::size_t bytes = 0, offset = 0;
  int kind = 0;
  const void *stream = nullptr;
  /// A symbol and the default stream are each device's own.
  int device = -1;
};

/// The last copy from the line of this call, to this destination, in the innermost pair. Null if
/// there is no such pair, the line is not known, or too many copies are remembered.
HPCM_EXPORT Copy *lastCopyOfLine(const void *to);

} // namespace hpcm::optimize

#endif
