// Typed data in the program's memory. Every access to it goes through here, so this is the only
// code that deals with gaps in a datatype, and the way in to device memory.
#ifndef HPCM_COMM_BUFFER_H
#define HPCM_COMM_BUFFER_H

#include "comm/datatype.h"
#include "common/device_memory.h"
#include "optimize/region.h"

#include <array>
#include <cstdint>
#include <functional>
#include <memory>

namespace hpcm::comm {

using Bytes = std::unique_ptr<std::byte[]>;

/// Uninitialized host memory.
inline Bytes allocateBytes(std::size_t size) { return Bytes(new std::byte[size]); }

class Buffer {
public:
  /// No data.
  Buffer() = default;
  Buffer(const void *start, std::size_t count, const Datatype &type)
      : address(reinterpret_cast<std::uintptr_t>(start)), elements(count), datatype(&type),
        length(count * type.size) {}
  static Buffer ofBytes(const void *start, std::size_t size);
  /// Checks the arguments of a call. `offset` is in bytes.
  static Buffer fromArguments(const void *start, int count, HPCM_Datatype type,
                              std::ptrdiff_t offset = 0) {
    const Datatype *found = datatypes.find(type);
    const bool plain = found && found->committed && count >= 0 && start && start != HPCM_IN_PLACE;
    Buffer buffer(start, count, plain ? *found : checkedType(start, count, type));
    buffer.address += offset;
    return buffer;
  }

  void *start() const { return at(0); }
  std::size_t count() const { return elements; }
  const Datatype &type() const { return *datatype; }
  /// The size of the data, without gaps.
  std::size_t size() const { return length; }
  Buffer slice(std::size_t first, std::size_t count) const {
    return {at(static_cast<std::ptrdiff_t>(first) * datatype->extent()), count, *datatype};
  }
  /// The same layout, `distance` bytes further on.
  Buffer moved(std::ptrdiff_t distance) const {
    Buffer other = *this;
    other.address += distance;
    return other;
  }
  /// From its lowest byte of data to its highest.
  optimize::Region region() const;

  /// That of its first byte.
  DeviceMemory::Location location() const {
    return deviceMemory && length != 0 ? deviceMemory->locate(at(datatype->runs[0].offset))
                                       : DeviceMemory::Location();
  }
  bool onDevice() const { return location().kind != DeviceMemory::Kind::host; }
  /// The data, if it is one block; otherwise null.
  void *block() const { return isOneBlock() ? at(datatype->runs[0].offset) : nullptr; }
  /// The same, but only in host memory.
  void *direct() const { return onDevice() ? nullptr : block(); }

  /// Where the last copy of a part stopped, so that the next need not search from the start.
  struct Bookmark {
    /// How much data lies before the run.
    std::size_t position = 0;
    std::size_t element = 0;
    std::size_t run = 0;
  };

  /// Copies all the data to host memory, without gaps.
  void pack(void *packed) const {
    Bookmark bookmark;
    packPart(0, packed, length, bookmark);
  }
  /// Fills the first `size` bytes of data from host memory.
  void unpack(const void *packed, std::size_t size) const {
    Bookmark bookmark;
    unpackPart(0, packed, size, bookmark);
  }
  /// The same, for the `size` bytes of data after the first `skip`.
  void packPart(std::size_t skip, void *packed, std::size_t size, Bookmark &bookmark) const;
  void unpackPart(std::size_t skip, const void *packed, std::size_t size, Bookmark &bookmark) const;
  /// `source` must not be the larger.
  void copyFrom(const Buffer &source) const;

  /// Calls `visit(start, stride, length, count)` for the blocks that hold such a part.
  void visitRuns(std::size_t skip, std::size_t size, Bookmark &bookmark,
                 const std::function<void(std::byte *, std::ptrdiff_t, std::size_t, std::size_t)>
                     &visit) const;

private:
  static const Datatype &checkedType(const void *start, int count, HPCM_Datatype type);
  /// The address is an integer because offsets from HPCM_BOTTOM are no pointer arithmetic.
  void *at(std::ptrdiff_t offset) const { return reinterpret_cast<void *>(address + offset); }
  bool isOneBlock() const {
    return length != 0 && datatype->solid() &&
           (elements == 1 || datatype->extent() == static_cast<std::ptrdiff_t>(datatype->size));
  }
  template <class Copy>
  void forEachRun(std::size_t skip, std::size_t size, Bookmark &bookmark, Copy copy) const;

  std::uintptr_t address = 0;
  std::size_t elements = 0;
  Ref<const Datatype> datatype;
  std::size_t length = 0;
};

/// Memory laid out like another buffer, for the intermediate results of a reduction.
class Workspace {
public:
  /// On `device` if there is one and it has room; otherwise on the host.
  explicit Workspace(const Buffer &like, DeviceQueue *device = nullptr);
  Workspace(const Workspace &) = delete;
  ~Workspace() {
    if (borrowed)
      lender->giveBack(borrowed);
  }
  const Buffer &buffer() const { return view; }

private:
  /// Most reductions are of a number or two.
  alignas(std::max_align_t) std::array<std::byte, 64> nearby;
  Bytes storage;
  DeviceQueue *lender;
  void *borrowed = nullptr;
  Buffer view;
};

} // namespace hpcm::comm

#endif
