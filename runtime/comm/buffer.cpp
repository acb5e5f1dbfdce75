#include "comm/buffer.h"

#include "comm/device/side.h"
#include "comm/process.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <span>

namespace hpcm::comm {
namespace {

/// No process maps its first page, so data below this is a null pointer plus an offset.
constexpr std::ptrdiff_t lowestAddress = 4096;

/// Equal blocks at equal distances, on one side of a copy.
template <class Byte>
struct Strided {
  Byte *start;
  std::ptrdiff_t stride;
};
using Target = Strided<std::byte>;
using Source = Strided<const std::byte>;

/// For blocks of `width` to twice `width` bytes. A constant size becomes a move or two, where a
/// call for each element of a column would dominate.
template <std::size_t width>
void copyShortBlocks(Target to, Source from, std::size_t length, std::ptrdiff_t count) {
  if (const std::size_t tail = length - width; tail != 0) {
    for (std::ptrdiff_t i = 0; i < count; ++i) {
      std::memcpy(to.start + i * to.stride, from.start + i * from.stride, width);
      std::memcpy(to.start + i * to.stride + tail, from.start + i * from.stride + tail, width);
    }
  } else {
    for (std::ptrdiff_t i = 0; i < count; ++i)
      std::memcpy(to.start + i * to.stride, from.start + i * from.stride, width);
  }
}

void copyOnHost(Target to, Source from, std::size_t length, std::ptrdiff_t count) {
  static constexpr std::array byWidth{copyShortBlocks<1>, copyShortBlocks<2>,  copyShortBlocks<4>,
                                      copyShortBlocks<8>, copyShortBlocks<16>, copyShortBlocks<32>,
                                      copyShortBlocks<64>};
  if (const std::size_t index = std::bit_width(length) - 1; index < byWidth.size()) {
    byWidth[index](to, from, length, count);
    return;
  }
  for (std::ptrdiff_t i = 0; i < count; ++i)
    std::memcpy(to.start + i * to.stride, from.start + i * from.stride, length);
}

} // namespace

Buffer Buffer::ofBytes(const void *start, std::size_t size) {
  return {start, size, datatypes[HPCM_BYTE]};
}

optimize::Region Buffer::region() const {
  if (length == 0)
    return {};
  const Datatype &type = *datatype;
  auto all = optimize::Region::ofElements(address, elements, type.extent(), type.trueBounds.lower,
                                          type.trueBounds.upper);
  const Run &run = type.runs[0];
  const std::ptrdiff_t stride = type.solid() ? type.extent() : run.stride;
  if (type.runs.size() == 1 && (type.solid() || elements == 1) &&
      run.offset == type.trueBounds.lower && stride > static_cast<std::ptrdiff_t>(run.length)) {
    all.stride = stride;
    all.width = run.length;
  }
  return all;
}

const Datatype &Buffer::checkedType(const void *start, int count, HPCM_Datatype type) {
  // MPICH accepts any datatype with a count of 0, and programs rely on it.
  if (checkedCount(count) == 0 && type == HPCM_DATATYPE_NULL)
    type = HPCM_BYTE;
  const Datatype &datatype = datatypes[type];
  if (!datatype.committed)
    fail(HPCM_ERR_TYPE, "the datatype has not been committed");
  const bool hasData = count != 0 && datatype.size != 0;
  if (hasData && start == HPCM_IN_PLACE)
    fail(HPCM_ERR_BUFFER, "HPCM_IN_PLACE is not allowed for this buffer");
  if (hasData && !start && datatype.trueBounds.lower < lowestAddress)
    fail(HPCM_ERR_BUFFER, "the buffer is a null pointer, and the count is %d", count);
  return datatype;
}

/// Calls `copy(blocks, length, count)` for the `size` bytes of data after the first `skip`.
template <class Copy>
void Buffer::forEachRun(std::size_t skip, std::size_t size, Bookmark &bookmark, Copy copy) const {
  if (size == 0)
    return;
  const Datatype &type = *datatype;
  const auto blocksAt = [&](std::ptrdiff_t offset, std::ptrdiff_t stride) {
    return Target{static_cast<std::byte *>(at(offset)), stride};
  };
  if (isOneBlock()) {
    copy(blocksAt(type.runs[0].offset + static_cast<std::ptrdiff_t>(skip), 0), size, 1);
    return;
  }
  // An array of solid elements is one long run.
  const Run whole{type.runs[0].offset, type.size, elements, type.extent()};
  const std::span<const Run> runs = type.solid() ? std::span(&whole, 1) : std::span(type.runs);
  if (type.solid())
    bookmark = {};
  else if (skip < bookmark.position || skip - bookmark.position >= type.size)
    bookmark = {skip - skip % type.size, skip / type.size, 0};

  for (auto [position, element, index] = bookmark;;) {
    const Run &run = runs[index];
    const std::size_t runSize = run.count * run.length;
    const std::ptrdiff_t start = static_cast<std::ptrdiff_t>(element) * type.extent() + run.offset;
    if (skip == position && size >= runSize) {
      copy(blocksAt(start, run.stride), run.length, run.count);
      skip += runSize;
      size -= runSize;
    }
    // Otherwise at most the end of a block, then whole blocks, then the start of one.
    while (size != 0 && skip - position < runSize) {
      const std::size_t block = (skip - position) / run.length;
      const std::size_t within = (skip - position) % run.length;
      const std::size_t part = std::min(run.length - within, size);
      const std::size_t count = part < run.length ? 1 : std::min(size / part, run.count - block);
      copy(blocksAt(start + static_cast<std::ptrdiff_t>(block) * run.stride +
                        static_cast<std::ptrdiff_t>(within),
                    run.stride),
           part, count);
      skip += part * count;
      size -= part * count;
    }
    if (size == 0) {
      bookmark = {position, element, index};
      return;
    }
    position += runSize;
    if (++index == runs.size()) {
      index = 0;
      ++element;
    }
  }
}

void Buffer::visitRuns(
    std::size_t skip, std::size_t size, Bookmark &bookmark,
    const std::function<void(std::byte *, std::ptrdiff_t, std::size_t, std::size_t)> &visit) const {
  forEachRun(skip, size, bookmark, [&](Target blocks, std::size_t each, std::size_t count) {
    visit(blocks.start, blocks.stride, each, count);
  });
}

void Buffer::packPart(std::size_t skip, void *packed, std::size_t size, Bookmark &bookmark) const {
  if (onDevice())
    return DeviceSide(*this).copy(Direction::pack, skip, packed, size);
  auto *next = static_cast<std::byte *>(packed);
  forEachRun(skip, size, bookmark, [&](Target blocks, std::size_t each, std::size_t count) {
    copyOnHost({next, static_cast<std::ptrdiff_t>(each)}, {blocks.start, blocks.stride}, each,
               static_cast<std::ptrdiff_t>(count));
    next += each * count;
  });
}

void Buffer::unpackPart(std::size_t skip, const void *packed, std::size_t size,
                        Bookmark &bookmark) const {
  if (onDevice())
    return DeviceSide(*this).copy(Direction::unpack, skip, packed, size);
  const auto *next = static_cast<const std::byte *>(packed);
  forEachRun(skip, size, bookmark, [&](Target blocks, std::size_t each, std::size_t count) {
    copyOnHost(blocks, {next, static_cast<std::ptrdiff_t>(each)}, each,
               static_cast<std::ptrdiff_t>(count));
    next += each * count;
  });
}

void Buffer::copyFrom(const Buffer &source) const {
  if (source.length == 0 || (source.address == address && source.datatype == datatype))
    return;
  if (onDevice() || source.onDevice()) {
    copyWithDevice(source, *this);
  } else if (const void *from = source.block()) {
    unpack(from, source.length);
  } else if (void *to = block()) {
    source.pack(to);
  } else {
    const Bytes packed = allocateBytes(source.length);
    source.pack(packed.get());
    unpack(packed.get(), source.length);
  }
}

Workspace::Workspace(const Buffer &like, DeviceQueue *device) : lender(device) {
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
  if (device)
    borrowed = device->borrow(upper - lower);
  if (!borrowed && upper - lower > std::ssize(nearby))
    storage = allocateBytes(upper - lower);
  void *first = borrowed ? borrowed : storage ? storage.get() : nearby.data();
  view = {reinterpret_cast<void *>(reinterpret_cast<std::uintptr_t>(first) - lower), like.count(),
          type};
}

} // namespace hpcm::comm
