// In strict mode, messages treat the cpu device's memory as they do a GPU's.
#include "device/cpu/deferred.h"
#include "device/cpu/streams.h"
#include "device/cpu/strict_memory.h"
#include "device/messages/backend.h"
#include "device/messages/memory.h"

#include <cstring>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

namespace hpcm::device {
namespace {

namespace strict = cpu::strict;

class StrictMemory final : public MessageMemory {
public:
  StrictMemory() {
    reach = {reinterpret_cast<std::uintptr_t>(strict::deviceZone().data()),
             strict::deviceZone().size() + strict::managedZone().size()};
  }

  // As a network card reaches a GPU's memory through a window of its own.
  void *forNetwork(const void *pointer) override { return strict::unguarded(pointer); }
  bool watchesUses() override {
    const auto turn = cpu::takeTurn();
    return cpu::deferred::hasProgramWork();
  }
  void noteUse(const Box &box, const std::string &call) override {
    const auto turn = cpu::takeTurn();
    if (cpu::deferred::hasProgramWork())
      cpu::deferred::noteUse(box, call);
  }

private:
  Location ask(const void *pointer) override {
    return {pointer < strict::managedZone().data() ? Kind::device : Kind::managed};
  }
};

[[gnu::constructor(102)]] void offerDeviceMemory() {
  if (cpu::isStrict)
    deviceMemory = new StrictMemory;
}

// What an IPC handle holds.
struct Extent {
  int process, file;
  size_t offset, bytes;
};

} // namespace

namespace backend {

const DeviceMemory::Vendor vendor = DeviceMemory::Vendor::none;
const char *const messageKernelsFile = "libhpcm_cpu_messages.so";

bool hasMessageKernels(int) { return true; }

hpcmError_t exportMemory(IpcHandle &handle, void *start) {
  const Extent extent = {getpid(), strict::deviceFile(),
                         size_t(static_cast<char *>(start) - strict::deviceZone().data()),
                         findAllocation(start)->bytes};
  std::memcpy(handle.data(), &extent, sizeof extent);
  return hpcmSuccess;
}

hpcmError_t importMemory(void **start, const IpcHandle &handle) {
  Extent extent = {};
  std::memcpy(&extent, handle.data(), sizeof extent);
  const std::string path =
      "/proc/" + std::to_string(extent.process) + "/fd/" + std::to_string(extent.file);
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0)
    return hpcmErrorMapBufferObjectFailed;
  *start = mmap(nullptr, extent.bytes, PROT_READ, MAP_SHARED, file, extent.offset);
  close(file);
  if (*start == MAP_FAILED)
    return hpcmErrorMapBufferObjectFailed;
  recordAllocation({*start, extent.bytes, Allocation::Kind::registered});
  return hpcmSuccess;
}

hpcmError_t closeImported(void *start) {
  munmap(start, takeAllocation(start, {Allocation::Kind::registered})->bytes);
  return hpcmSuccess;
}

} // namespace backend
} // namespace hpcm::device
