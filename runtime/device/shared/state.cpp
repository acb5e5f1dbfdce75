// What checkpoints need of a device.
#include "common/device_state.h"
#include "device/messages/backend.h"
#include "device/messages/sharing.h"
#include "device/shared/allocations.h"
#include "device/shared/errors.h"
#include "device/shared/handles.h"

#ifdef HPCM_DEVICE_CPU
#include "device/cpu/streams.h"

#include <hpcm/cpu/strict.h>
#endif

#include <set>
#include <sstream>
#include <stdexcept>

namespace hpcm::device {
namespace {

#ifdef HPCM_DEVICE_CPU
using cpu::isCapturing;
#else
using backend::isCapturing;
#endif

using Recorded = Allocation::Kind;

// `purpose` completes "the device cannot ...".
template <class Call>
void require(const std::string &purpose, Call call) {
  hpcmError_t error = stickyError();
  if (error != hpcmSuccess || !succeedsQuietly([&] { return error = call(); }))
    throw std::runtime_error("the device cannot " + purpose + ": " + hpcmGetErrorString(error));
}

int currentDevice() {
  int device = 0;
  require("be used", [&] { return backend::getDevice(&device); });
  return device;
}

Recorded recordedAs(DeviceState::Kind kind) {
  return kind == DeviceState::Kind::device    ? Recorded::device
         : kind == DeviceState::Kind::managed ? Recorded::managed
                                              : Recorded::pinned;
}

void waitFor(int device) {
  const OnDevice there(device);
  require("finish its work", backend::deviceSynchronize);
}

void recordNow(hpcmEvent_t event) {
  require("record an event", [&] {
    const hpcmError_t error = backend::eventRecord(event, nullptr);
    return error != hpcmSuccess ? error : backend::eventSynchronize(event);
  });
}

class State final : public DeviceState {
public:
  void finish() override {
    std::set<int> devices = devicesWithSymbols;
#ifdef HPCM_DEVICE_CPU
    devices.insert(0);
#endif
    for (const Handle &handle : allHandles()) {
      // A wait would break the capture.
      if (handle.kind == Handle::Kind::stream &&
          isCapturing(static_cast<hpcmStream_t>(handle.value)))
        throw std::runtime_error("a stream is being captured into a graph");
      devices.insert(handle.device);
    }
    for (const device::Allocation &allocation : allAllocations())
      devices.insert(allocation.device);
    for (const int device : devices)
      waitFor(device);
  }

  std::vector<Allocation> allocations() override {
    std::vector<Allocation> found;
    for (const device::Allocation &each : allAllocations())
      for (const Kind kind : {Kind::device, Kind::managed, Kind::pinned})
        if (each.kind == recordedAs(kind) && !each.isOfRuntime)
          found.push_back({each.start, each.bytes, kind, each.serial});
    return found;
  }

  void *allocate(Kind kind, std::size_t size) override {
    void *start = nullptr;
    require("allocate " + std::to_string(size) + " bytes", [&] {
      sweepShared();
      return kind == Kind::device    ? backend::malloc(&start, size)
             : kind == Kind::managed ? backend::mallocManaged(&start, size, hpcmMemAttachGlobal)
                                     : backend::hostAlloc(&start, size, hpcmHostAllocDefault);
    });
    if (start)
      recordAllocation({start, size, recordedAs(kind), currentDevice()});
    return start;
  }

  void release(Kind kind, void *start) override {
    require("free memory", [&] {
      if (!takeAllocation(start, {recordedAs(kind)}))
        return start ? hpcmErrorInvalidValue : hpcmSuccess;
      if (keepWhileShared(start))
        return hpcmSuccess;
      return kind == Kind::pinned ? backend::freeHost(start) : backend::free(start);
    });
  }

  // A blocking copy to the device may return before its data is there.
  void copy(void *to, const void *from, std::size_t size) override {
    require("copy " + std::to_string(size) + " bytes", [&] {
      const hpcmError_t error = backend::memcpy(to, from, size, hpcmMemcpyDefault);
      return error != hpcmSuccess ? error : backend::streamSynchronize(nullptr);
    });
  }

  bool isOnHost() override {
#ifdef HPCM_DEVICE_CPU
    return !cpu::isStrict;
#else
    return false;
#endif
  }

  void *addressOfSymbol(const void *symbol) override {
    void *address = nullptr;
    require("find a variable", [&] { return backend::getSymbolAddress(&address, symbol); });
    // Its kernels may be all that the program has on this device, and `finish` not have known.
    if (const int device = currentDevice(); devicesWithSymbols.insert(device).second)
      finish();
    return address;
  }

  std::optional<std::string> describeHandle(const void *pointer) override {
    const std::optional<Handle> handle = findHandle(pointer);
    if (!handle)
      return std::nullopt;
    return (handle->kind == Handle::Kind::stream ? "stream " : "event ") +
           std::to_string(handle->flags) + " " + std::to_string(handle->priority);
  }

  void *makeHandle(const std::string &description) override {
    std::string noun;
    Handle made;
    if (!(std::istringstream(description) >> noun >> made.flags >> made.priority) ||
        (noun != "stream" && noun != "event"))
      throw std::runtime_error("'" + description + "' describes no stream or event");
    if (noun == "stream") {
      hpcmStream_t stream = nullptr;
      require("make a stream", [&] {
        return backend::streamCreateWithPriority(&stream, made.flags, made.priority);
      });
      made.value = stream;
    } else {
      hpcmEvent_t event = nullptr;
      require("make an event", [&] { return backend::eventCreateWithFlags(&event, made.flags); });
      // The one that it stands for may have been recorded, and yet be asked for its time.
      recordNow(event);
      made.value = event;
      made.kind = Handle::Kind::event;
    }
    recordHandle(made);
    return made.value;
  }

  void recordUnusedEvents() override {
    finish();
    for (const Handle &handle : allHandles()) {
      if (handle.kind != Handle::Kind::event || (handle.flags & hpcmEventDisableTiming))
        continue;
      const OnDevice there(handle.device);
      auto *const event = static_cast<hpcmEvent_t>(handle.value);
      float milliseconds = 0;
      if (!succeedsQuietly([&] { return backend::eventElapsedTime(&milliseconds, event, event); }))
        recordNow(event);
    }
  }

private:
  std::set<int> devicesWithSymbols;
};

[[gnu::constructor]] void offerState() { deviceState = new State; }

} // namespace
} // namespace hpcm::device
