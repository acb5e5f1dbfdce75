// The memory that the runtime allocates for a window.
#ifndef HPCM_COMM_ONE_SIDED_WINDOW_MEMORY_H
#define HPCM_COMM_ONE_SIDED_WINDOW_MEMORY_H

#include "comm/communicator.h"

#include <memory>

namespace hpcm::comm {

using WindowMemory = std::shared_ptr<std::byte>;

/// Null for a size of 0.
WindowMemory allocatePrivate(std::size_t size);
/// Collective over ranks of one host, which all get the same `size` bytes.
WindowMemory allocateShared(Communicator &comm, std::size_t size);

} // namespace hpcm::comm

#endif
