#include "comm/device/side.h"

namespace hpcm::comm {
namespace {

using Packing = DevicePaths::Packing;

const std::shared_ptr<const DeviceLayout> &layoutOf(const Datatype &type) {
  if (!type.deviceLayout) {
    DeviceLayout layout{{}, 0, type.extent()};
    for (const Run &run : type.runs) {
      layout.runs.push_back({run.offset, run.stride, run.length, layout.size});
      layout.size += run.length * run.count;
    }
    type.deviceLayout = std::make_shared<DeviceLayout>(std::move(layout));
  }
  return type.deviceLayout;
}

/// Whether a few 2D or 3D copies cover it, as they do a vector or a subarray. A copy engine pays
/// for each row and for each call, so neither may be short.
bool suitsCopies(const Buffer &buffer) {
  constexpr std::size_t shortestRow = 32, smallestElement = 64 << 10;
  const Datatype &type = buffer.type();
  const Run &first = type.runs[0];
  if (first.length < shortestRow)
    return false;
  if (type.solid())
    return buffer.count() == 1 || type.extent() >= static_cast<std::ptrdiff_t>(type.size);
  if (first.stride < static_cast<std::ptrdiff_t>(first.length) ||
      (buffer.count() > 1 && type.size < smallestElement))
    return false;
  const auto differs = [&](const Run &one, const Run &next) {
    return next.length != one.length || next.count != one.count || next.stride != one.stride ||
           next.offset - one.offset != type.runs[1].offset - first.offset;
  };
  return std::ranges::adjacent_find(type.runs, differs) == type.runs.end();
}

/// Makes `plane` the next plane of `box`, if it is one.
bool extend(Box &box, const Box &plane) {
  const std::ptrdiff_t distance = plane.start - box.start;
  if (plane.width != box.width || plane.rows != box.rows || plane.rowPitch != box.rowPitch ||
      box.rows == 1 || distance < static_cast<std::ptrdiff_t>(box.rows * box.rowPitch) ||
      (box.planes > 1 && static_cast<std::size_t>(distance) != box.planes * box.planePitch))
    return false;
  box.planePitch = distance / box.planes++;
  return true;
}

} // namespace

DeviceSide::DeviceSide(Buffer data, const Call &origin)
    : buffer(std::move(data)), location(buffer.location()),
      queue(deviceMemory->queueOf(location.device)), origin(origin) {
  if (buffer.block())
    return;
  packing = choosePacking();
  logPath(origin, "packs by",
          packing == Packing::Kernel    ? "kernel"
          : packing == Packing::Strided ? "strided"
                                        : "blocks",
          buffer.size());
}

Packing DeviceSide::choosePacking() const {
  const Packing wanted = devicePaths().packing;
  if (wanted == Packing::Blocks)
    return wanted;
  const bool wantsKernel =
      wanted == Packing::Kernel || (wanted == Packing::Auto && !suitsCopies(buffer));
  // Addresses from HPCM_BOTTOM may lie in memory of several kinds, which only copies all reach.
  return wantsKernel && buffer.start() && queue.hasKernels() ? Packing::Kernel : Packing::Strided;
}

template <class Visit>
void DeviceSide::forEachBox(std::size_t skip, std::size_t size, Buffer::Bookmark &place,
                            bool merges, Visit visit) const {
  std::optional<Box> open;
  const auto add = [&](const Box &plane) {
    if (open && extend(*open, plane))
      return;
    if (open)
      visit(*open);
    open = plane;
  };
  buffer.visitRuns(
      skip, size, place,
      [&](std::byte *start, std::ptrdiff_t stride, std::size_t length, std::size_t count) {
        if (merges && count > 1 && stride >= static_cast<std::ptrdiff_t>(length))
          return add({start, length, count, static_cast<std::size_t>(stride)});
        for (std::size_t block = 0; block < count; ++block)
          add({start + static_cast<std::ptrdiff_t>(block) * stride, length});
      });
  if (open)
    visit(*open);
}

void DeviceSide::start(Direction direction, std::size_t skip, const void *packed,
                       std::size_t size) {
  auto *next = static_cast<std::byte *>(const_cast<void *>(packed));
  noteUse(skip, size);
  if (packing == Packing::Kernel)
    return queue.startKernel(buffer.start(), layoutOf(buffer.type()), skip, size, next, direction);
  forEachBox(skip, size, bookmark, packing == Packing::Strided, [&](const Box &box) {
    queue.startCopy(box, next, direction);
    next += box.size();
  });
}

void *DeviceSide::fixedBlock() const {
  return location.kind == DeviceMemory::Kind::device ? buffer.block() : nullptr;
}

void DeviceSide::noteUse(std::size_t skip, std::size_t size) const {
  if (!deviceMemory->watchesUses())
    return;
  const std::string call = origin.text();
  Buffer::Bookmark place = bookmark;
  forEachBox(skip, size, place, true, [&](const Box &box) { deviceMemory->noteUse(box, call); });
}

void copyWithDevice(const Buffer &source, const Buffer &target) {
  const std::size_t size = source.size();
  const auto noteIfOnDevice = [&](const Buffer &block) {
    if (block.onDevice())
      DeviceSide(block).noteUse(0, size);
  };
  if (source.block() && target.onDevice()) {
    noteIfOnDevice(source);
    return DeviceSide(target).copy(Direction::unpack, 0, source.block(), size);
  }
  if (target.block() && source.onDevice()) {
    noteIfOnDevice(target);
    return DeviceSide(source).copy(Direction::pack, 0, target.block(), size);
  }
  const std::size_t most = std::min<std::size_t>(size, 4 << 20);
  const Bytes packed = allocateBytes(most);
  Buffer::Bookmark read, written;
  for (std::size_t done = 0; done < size; done += most) {
    source.packPart(done, packed.get(), std::min(most, size - done), read);
    target.unpackPart(done, packed.get(), std::min(most, size - done), written);
  }
}

} // namespace hpcm::comm
