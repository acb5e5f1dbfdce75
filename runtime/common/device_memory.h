// How the messaging library reaches device memory without linking a device library. One thread at a
// time may use these classes. A failure that leaves no other way goes to DeviceMemory::fail.
#pragma once

#include <hpcm/call_site.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace hpcm {

/// `count` blocks of `length` bytes, `stride` apart. `position` is how much data lies before them.
struct DeviceRun {
  std::ptrdiff_t offset, stride;
  std::size_t length, position;
};

/// A datatype as the pack kernel reads it.
struct DeviceLayout {
  std::vector<DeviceRun> runs;
  std::size_t size = 0;
  std::ptrdiff_t extent = 0;
};

/// Planes of rows of `width` bytes. No pitch is less than what it steps over.
struct Box {
  std::size_t size() const { return width * rows * planes; }

  std::byte *start;
  std::size_t width;
  std::size_t rows = 1, rowPitch = 0;
  std::size_t planes = 1, planePitch = 0;
};

enum class Direction { pack, unpack };

/// The types and operations that the reduction kernel has.
enum class Number { none, i8, u8, i16, u16, i32, u32, i64, u64, f32, f64 };
enum class Operator {
  max,
  min,
  sum,
  product,
  both,
  either,
  justOne,
  bitsInBoth,
  bitsInEither,
  bitsInOne
};

/// All that another process of this host needs to reach some device memory.
using Passport = std::array<std::byte, 96>;

/// Work on one device, in order. It never waits for the program's own streams: the program has done
/// that, before it passed the buffer.
class DeviceQueue {
public:
  using Ticket = std::uint64_t;

  /// `packed` has no gaps, and is memory of any kind.
  virtual void startCopy(const Box &box, void *packed, Direction direction) = 0;
  virtual bool hasKernels() = 0;
  /// For the `size` bytes of data after the first `skip`, in an array of `layout` at `start`.
  virtual void startKernel(void *start, const std::shared_ptr<const DeviceLayout> &layout,
                           std::size_t skip, std::size_t size, void *packed,
                           Direction direction) = 0;
  /// `out[i] = left[i] op right[i]`, with the bits that the host would give.
  virtual void startCombining(Number number, Operator op, const void *left, const void *right,
                              void *out, std::size_t count) = 0;

  /// Stands for all the work that has been started.
  virtual Ticket mark() = 0;
  virtual void wait(Ticket ticket) = 0;
  virtual void finish() = 0;

  /// Memory of this device, or null if there is too little.
  virtual void *borrow(std::size_t size) = 0;
  virtual void giveBack(void *memory) = 0;

  /// Where this device can read another process's memory, until that message ends; or null.
  virtual const void *open(const Passport &passport) = 0;

protected:
  ~DeviceQueue() = default;
};

class DeviceMemory {
public:
  enum class Vendor { none, nvidia, amd };
  /// Pinned memory counts as the host's. Managed memory moves, so it must never be registered with
  /// a network or shared with another process.
  enum class Kind { host, device, managed };
  struct Location {
    Kind kind = Kind::host;
    int device = 0;
  };

  /// Any thread may call this.
  Location locate(const void *pointer) {
    const auto address = reinterpret_cast<std::uintptr_t>(pointer);
    return reach.has(address) && !heap.has(address) && !stack.has(address) ? ask(pointer)
                                                                           : Location();
  }

  virtual Vendor vendor() const = 0;
  /// The calling thread's. A thread of the runtime takes that of the program, lest it open another.
  virtual int currentDevice() = 0;
  virtual void useDevice(int device) = 0;
  virtual DeviceQueue &queueOf(int device) = 0;
  /// Makes copies to and from this host memory fast, if it can. It may be repeated.
  virtual void pin(void *start, std::size_t size) = 0;
  /// False if the memory cannot be shared.
  virtual bool describe(const void *pointer, Passport &passport) = 0;
  /// The address under which a network reaches the memory.
  virtual void *forNetwork(const void *pointer) = 0;
  /// Whether the device looks for missing synchronisation now, and so wants noteUse.
  virtual bool watchesUses() = 0;
  virtual void noteUse(const Box &box, const std::string &call) = 0;
  /// Lets go of all that messages have needed.
  virtual void release() = 0;

  /// Ends the job. It must not return.
  void (*fail)(const std::string &reason) = nullptr;

protected:
  struct Range {
    bool has(std::uintptr_t address) const { return address - start < size; }
    std::uintptr_t start = 0, size = 0;
  };

  ~DeviceMemory() = default;
  virtual Location ask(const void *pointer) = 0;

  /// Asking takes longer than a short message does, so these rule out what they can.
  Range reach{0, UINTPTR_MAX}, heap, stack;
};

/// Null when the host can touch all memory, as on the cpu device outside its strict mode. A device
/// library sets it when it is loaded, before any thread starts.
extern HPCM_EXPORT DeviceMemory *deviceMemory;

} // namespace hpcm
