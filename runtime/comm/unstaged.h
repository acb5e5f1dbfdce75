// Messages whose buffer came from HPCM_UNSTAGED.
#ifndef HPCM_COMM_UNSTAGED_H
#define HPCM_COMM_UNSTAGED_H

#include "comm/buffer.h"
#include "optimize/stand_ins.h"
#include "optimize/unstaging.h"

namespace hpcm::comm {

/// The buffer that the program named.
inline Buffer onHost(const Buffer &buffer) {
  using optimize::unstaging::isMarked, optimize::unstaging::mark;
  return isMarked(buffer.start()) ? buffer.moved(-static_cast<std::ptrdiff_t>(mark)) : buffer;
}

enum class Use { Read, Write };

Buffer placeOfMarked(const Buffer &marked, Use use);

/// Points such a buffer at the memory that holds its bytes, or is to take them.
inline void unstage(Buffer &buffer, Use use) {
  if (optimize::unstaging::isMarked(buffer.start())) [[unlikely]]
    buffer = placeOfMarked(buffer, use);
}

inline void noteUnstagedReceive(const Buffer &place, std::size_t bytes) {
  if (optimize::StandIns::exist.load(std::memory_order_relaxed) && place.block())
    optimize::standIns().written(place.block(), bytes);
}

} // namespace hpcm::comm

#endif
