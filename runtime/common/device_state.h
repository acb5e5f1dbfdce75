// How checkpoints reach a device without linking a device library.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace hpcm {

/// Any member throws a std::runtime_error if the device fails. None changes what the program sees
/// of the current device or the last error, or appears in a profile.
class DeviceState {
public:
  /// The values are part of the checkpoint format.
  enum class Kind { device = 1, managed = 2, pinned = 3 };
  struct Allocation {
    void *start;
    std::size_t size;
    Kind kind;
    /// Differs from that of any other allocation that the process has ever made.
    unsigned long long serial;
  };

  /// Waits for all work on all streams. It does nothing if the program has not used a device.
  virtual void finish() = 0;
  /// Those that the program has made and not freed.
  virtual std::vector<Allocation> allocations() = 0;
  /// As if the program had made the call, on its current device.
  virtual void *allocate(Kind kind, std::size_t size) = 0;
  virtual void release(Kind kind, void *start) = 0;
  /// Between memory of any kinds. It is done on return.
  virtual void copy(void *to, const void *from, std::size_t size) = 0;
  /// Whether the host may read and write device memory itself, and so needs no copy.
  virtual bool isOnHost() = 0;
  /// Where a `__device__` or `__constant__` variable lies, given the host's address of its name.
  virtual void *addressOfSymbol(const void *symbol) = 0;

  /// If `pointer` is a live stream or event, text from which any device can make its like.
  virtual std::optional<std::string> describeHandle(const void *pointer) = 0;
  virtual void *makeHandle(const std::string &description) = 0;
  /// Records each event that never has been, since an iteration that a restart skips may have.
  virtual void recordUnusedEvents() = 0;

protected:
  ~DeviceState() = default;
};

/// A device library sets it when it is loaded. Null in a program without one.
extern DeviceState *deviceState;
/// While it is set, the program's new allocations are filled with zeros, so that they have the same
/// checksum in every run.
extern bool clearsDeviceMemory;

} // namespace hpcm
