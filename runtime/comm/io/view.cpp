#include "comm/io/view.h"

#include <climits>

namespace hpcm::comm {

View::View(HPCM_Offset displacement, const Datatype &elementary, const Datatype &tile,
           bool writable)
    : displacement(displacement), elementary(&elementary), tile(&tile) {
  if (displacement < 0)
    fail(HPCM_ERR_ARG, "the displacement %lld is negative", displacement);
  if (!elementary.committed || !tile.committed)
    fail(HPCM_ERR_TYPE, "the datatype has not been committed");
  if (elementary.size == 0 || tile.size % elementary.size != 0)
    fail(HPCM_ERR_TYPE, "a filetype of %zu bytes is not made of etypes of %zu", tile.size,
         elementary.size);
  std::ptrdiff_t earliest = 0;
  for (const Run &run : tile.runs) {
    const auto step = static_cast<std::ptrdiff_t>(writable ? run.length : 0);
    if (run.offset < earliest || (run.count > 1 && run.stride < step))
      fail(HPCM_ERR_TYPE, "the displacements of a filetype must not be negative or decrease, nor "
                          "overlap in a file that is open for writing");
    earliest = run.offset + static_cast<std::ptrdiff_t>(run.count - 1) * run.stride + step;
  }
}

HPCM_Offset View::positionsIn(std::size_t size) const {
  if (size % elementary->size != 0)
    fail(HPCM_ERR_TYPE, "%zu bytes are no whole number of the view's etype, which has %zu", size,
         elementary->size);
  return static_cast<HPCM_Offset>(size / elementary->size);
}

void View::checkReach(HPCM_Offset position, std::size_t size) const {
  if (position < 0)
    fail(HPCM_ERR_ARG, "the offset %lld is negative", position);
  if (size == 0)
    return;
  __extension__ using Wide = __int128;
  const Wide last = static_cast<Wide>(position) * elementary->size + size - 1;
  if (tile->size == 0 || (tile->extent() <= 0 && last >= tile->size))
    fail(HPCM_ERR_ARG, "the view holds only %zu bytes", tile->size);
  if (last > LLONG_MAX ||
      displacement + last / tile->size * tile->extent() + tile->trueBounds.upper > LLONG_MAX)
    fail(HPCM_ERR_ARG, "the offset %lld lies beyond the largest file", position);
}

HPCM_Offset View::byteOffset(HPCM_Offset position) const {
  HPCM_Offset found = displacement;
  visit(position, tile->size == 0 ? 0 : 1, [&](HPCM_Offset offset, std::size_t) {
    found = offset;
    return false;
  });
  return found;
}

HPCM_Offset View::end(HPCM_Offset fileSize) const {
  const HPCM_Offset tiles = tile->extent() > 0 ? fileSize / tile->extent() + 1 : 1;
  HPCM_Offset low = 0;
  for (HPCM_Offset high = tiles * positionsIn(tile->size); low < high;) {
    const HPCM_Offset middle = low + (high - low) / 2;
    if (byteOffset(middle) < fileSize)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

} // namespace hpcm::comm
