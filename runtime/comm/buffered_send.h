// Buffered sends. The copies live on the heap; the attached buffer only sets their limit.
#ifndef HPCM_COMM_BUFFERED_SEND_H
#define HPCM_COMM_BUFFERED_SEND_H

#include "comm/transfer.h"

namespace hpcm::comm {

struct AttachedBuffer {
  bool operator==(const AttachedBuffer &) const = default;

  void *address = nullptr;
  int size = 0;
};

void attachBuffer(AttachedBuffer buffer);
std::optional<AttachedBuffer> attachedBuffer();
/// Waits for every buffered send.
AttachedBuffer detachBuffer();
void sendBuffered(const Buffer &data, const Envelope &envelope);

} // namespace hpcm::comm

#endif
