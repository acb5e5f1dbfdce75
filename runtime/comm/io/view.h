#ifndef HPCM_COMM_IO_VIEW_H
#define HPCM_COMM_IO_VIEW_H

#include "comm/datatype.h"

namespace hpcm::comm {

/// The bytes of a file that one rank sees. A position counts elementary types among those bytes.
class View {
public:
  /// The whole file, as bytes.
  View() : elementary(&datatypes[HPCM_BYTE]), tile(elementary) {}
  /// Throws for what the standard does not allow of a view.
  View(HPCM_Offset displacement, const Datatype &elementary, const Datatype &tile, bool writable);

  /// How many positions `size` bytes fill. Throws unless that is a whole number.
  HPCM_Offset positionsIn(std::size_t size) const;
  HPCM_Offset byteOffset(HPCM_Offset position) const;
  /// The first position that starts at or after the end of a file of this size.
  HPCM_Offset end(HPCM_Offset fileSize) const;

  /// As visitBlocks(), with offsets in the file.
  template <class Visit>
  void visit(HPCM_Offset position, std::size_t size, Visit visit) const {
    checkReach(position, size);
    visitBlocks(*tile, position * elementary->size, size,
                [&](std::ptrdiff_t offset, std::size_t length) {
                  return visit(displacement + offset, length);
                });
  }

  HPCM_Offset displacement = 0;
  Ref<const Datatype> elementary;
  Ref<const Datatype> tile;

private:
  void checkReach(HPCM_Offset position, std::size_t size) const;
};

} // namespace hpcm::comm

#endif
