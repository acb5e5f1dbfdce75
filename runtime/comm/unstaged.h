// Receives whose buffer came from HPCM_UNSTAGED_RECV.
#ifndef HPCM_COMM_UNSTAGED_H
#define HPCM_COMM_UNSTAGED_H

#include "comm/buffer.h"
#include "optimize/unstaging.h"

namespace hpcm::comm {

inline bool mayBeUnstaged() {
  return optimize::unstaging::expectsReceives.load(std::memory_order_relaxed);
}

void checkUnstaged(Buffer &place, const Buffer *sent);

/// Puts such a receive back on its host buffer if it has gaps, which the copy to the device
/// filled, or if it overlaps what the same call sends.
inline void restageIfUnfit(Buffer &place, const Buffer *sent = nullptr) {
  if (mayBeUnstaged())
    checkUnstaged(place, sent);
}

inline void noteUnstagedReceive(const Buffer &place, std::size_t bytes) {
  if (mayBeUnstaged())
    optimize::unstaging::received(place.start(), bytes);
}

} // namespace hpcm::comm

#endif
