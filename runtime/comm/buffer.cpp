#include "comm/buffer.h"

#include "comm/process.h"

#include <algorithm>
#include <cstring>

namespace hpcm::comm {
namespace {

/// No process maps its first page, so data below this is a null pointer plus an offset.
constexpr std::ptrdiff_t lowestAddress = 4096;

/// A constant size becomes one move, where a call for each element of a column would dominate.
inline void copyOnHost(void *to, const void *from, std::size_t size) {
  if (size == 8)
    std::memcpy(to, from, 8);
  else if (size == 4)
    std::memcpy(to, from, 4);
  else
    std::memcpy(to, from, size);
}

void copyWithDevice(void *to, const void *from, std::size_t size) {
  if (const char *reason = deviceMemory->copy(to, from, size))
    abortJob(1, std::string("could not copy a message to or from device memory: ") + reason);
}

} // namespace

Buffer Buffer::ofBytes(const void *start, std::size_t size) {
  return {start, size, datatypes[HPCM_BYTE]};
}

Buffer Buffer::fromArguments(const void *start, int count, HPCM_Datatype type,
                             std::ptrdiff_t offset) {
  // MPICH accepts any datatype with a count of 0, and programs rely on it.
  if (checkedCount(count) == 0 && type == HPCM_DATATYPE_NULL)
    type = HPCM_BYTE;
  const Datatype &datatype = datatypes[type];
  if (!datatype.committed)
    fail(HPCM_ERR_TYPE, "the datatype has not been committed");
  Buffer buffer(start, count, datatype);
  if (buffer.length != 0 && start == HPCM_IN_PLACE)
    fail(HPCM_ERR_BUFFER, "HPCM_IN_PLACE is not allowed for this buffer");
  if (buffer.length != 0 && !start && datatype.trueBounds.lower < lowestAddress)
    fail(HPCM_ERR_BUFFER, "the buffer is a null pointer, and the count is %d", count);
  buffer.address += offset;
  return buffer;
}

/// Calls `copy(block, position, length)` for the first `size` bytes of data.
template <class Copy>
void Buffer::forEachBlock(std::size_t size, Copy copy) const {
  if (size == 0)
    return;
  if (isOneBlock()) {
    copy(at(datatype->runs[0].offset), 0, size);
    return;
  }
  std::size_t position = 0;
  for (std::ptrdiff_t element = 0; position < size; element += datatype->extent()) {
    for (const Run run : datatype->runs) {
      const bool last = size - position < run.count * run.length;
      const std::size_t blocks = last ? (size - position) / run.length : run.count;
      std::uintptr_t block = address + element + run.offset;
      for (std::size_t i = 0; i < blocks; ++i, block += run.stride, position += run.length)
        copy(reinterpret_cast<void *>(block), position, run.length);
      if (last) {
        if (position < size)
          copy(reinterpret_cast<void *>(block), position, size - position);
        return;
      }
    }
  }
}

void Buffer::pack(void *packed) const {
  auto *bytes = static_cast<std::byte *>(packed);
  if (onDevice())
    forEachBlock(length, [=](void *block, std::size_t position, std::size_t size) {
      copyWithDevice(bytes + position, block, size);
    });
  else
    forEachBlock(length, [=](void *block, std::size_t position, std::size_t size) {
      copyOnHost(bytes + position, block, size);
    });
}

void Buffer::unpack(const void *packed, std::size_t size) const {
  const auto *bytes = static_cast<const std::byte *>(packed);
  if (onDevice())
    forEachBlock(size, [=](void *block, std::size_t position, std::size_t part) {
      copyWithDevice(block, bytes + position, part);
    });
  else
    forEachBlock(size, [=](void *block, std::size_t position, std::size_t part) {
      copyOnHost(block, bytes + position, part);
    });
}

void Buffer::copyFrom(const Buffer &source) const {
  if (source.length == 0 || (source.address == address && source.datatype == datatype))
    return;
  if (const void *from = source.direct()) {
    unpack(from, source.length);
  } else if (void *to = direct()) {
    source.pack(to);
  } else {
    const Bytes packed = allocateBytes(source.length);
    source.pack(packed.get());
    unpack(packed.get(), source.length);
  }
}

Workspace::Workspace(const Buffer &like) {
  const Datatype &type = like.type();
  const auto others = static_cast<std::ptrdiff_t>(std::max<std::size_t>(like.count(), 1) - 1);
  const std::ptrdiff_t reach = others * type.extent();
  // A user's function may assign whole structs, padding included. Rounding keeps them aligned.
  constexpr auto alignmentMask = ~static_cast<std::ptrdiff_t>(alignof(std::max_align_t) - 1);
  const std::ptrdiff_t lower =
      (std::min(type.trueBounds.lower, type.bounds.lower) + std::min<std::ptrdiff_t>(reach, 0)) &
      alignmentMask;
  const std::ptrdiff_t upper =
      std::max(type.trueBounds.upper, type.bounds.upper) + std::max<std::ptrdiff_t>(reach, 0);
  storage = allocateBytes(upper - lower);
  view = {reinterpret_cast<void *>(reinterpret_cast<std::uintptr_t>(storage.get()) - lower),
          like.count(), type};
}

} // namespace hpcm::comm
