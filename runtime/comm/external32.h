// The standard's portable form of packed data: big-endian, with one size for each type everywhere.
#ifndef HPCM_COMM_EXTERNAL32_H
#define HPCM_COMM_EXTERNAL32_H

#include "comm/buffer.h"

namespace hpcm::comm::external32 {

/// Of one element.
std::size_t sizeOf(const Datatype &type);
/// Throws for a value that its portable size cannot hold.
void pack(const Buffer &data, std::byte *packed);
void unpack(const std::byte *packed, const Buffer &data);

} // namespace hpcm::comm::external32

#endif
