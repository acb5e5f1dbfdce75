#include "device/messages/memory.h"

#include "device/messages/backend.h"
#include "device/messages/sharing.h"
#include "device/shared/allocations.h"

#include <algorithm>
#include <pthread.h>
#include <sys/auxv.h>
#include <unistd.h>
#include <utility>

namespace hpcm::device {

// No mapping lies between a program's own image and the end of its heap, or in its main stack.
MessageMemory::MessageMemory() {
  constexpr std::uintptr_t mostHeap = std::uintptr_t(1) << 30, mostStack = 8 << 20;
  const auto heapEnd = reinterpret_cast<std::uintptr_t>(sbrk(0));
  const std::uintptr_t image = getauxval(AT_PHDR);
  // The kernel leaves up to a gigabyte between the two, which it gives to nobody else.
  if (heapEnd > image && heapEnd - image < 2 * mostHeap)
    heap = {image, heapEnd - image};

  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0)
    return;
  void *lowest = nullptr;
  size_t size = 0;
  // With no limit, the stack reaches down to the last mapping, and later ones may come between.
  if (gettid() == getpid() && pthread_attr_getstack(&attributes, &lowest, &size) == 0)
    stack = {reinterpret_cast<std::uintptr_t>(lowest) + size - std::min(size, mostStack),
             std::min(size, mostStack)};
  pthread_attr_destroy(&attributes);
}

DeviceMemory::Vendor MessageMemory::vendor() const { return backend::vendor; }

DeviceMemory::Location MessageMemory::ask(const void *pointer) {
  if (heap.size != 0 &&
      Range{heap.start, reinterpret_cast<std::uintptr_t>(sbrk(0)) - heap.start}.has(
          reinterpret_cast<std::uintptr_t>(pointer)))
    return {};
  if (const std::optional<Allocation> known = findAllocation(pointer))
    return {known->kind == Allocation::Kind::device    ? Kind::device
            : known->kind == Allocation::Kind::managed ? Kind::managed
                                                       : Kind::host,
            known->device};
  // A library may have allocated it. With no driver, the call fails.
  hpcmPointerAttributes attributes = {};
  if (!succeedsQuietly([&] { return backend::locate(attributes, pointer); }))
    return {};
  return {attributes.type == hpcmMemoryTypeDevice    ? Kind::device
          : attributes.type == hpcmMemoryTypeManaged ? Kind::managed
                                                     : Kind::host,
          std::max(attributes.device, 0)};
}

int MessageMemory::currentDevice() {
  int device = 0;
  succeedsQuietly([&] { return backend::getDevice(&device); });
  return device;
}

void MessageMemory::useDevice(int device) { backend::setDevice(device); }

DeviceQueue &MessageMemory::queueOf(int device) {
  return queues.try_emplace(device, device).first->second;
}

void MessageMemory::pin(void *start, size_t size) {
  if (pinned.insert(start).second)
    succeedsQuietly([&] { return hpcmHostRegister(start, size, hpcmHostRegisterPortable); });
}

bool MessageMemory::describe(const void *pointer, Passport &passport) {
  return share(pointer, passport);
}

void MessageMemory::release() {
  queues.clear();
  for (void *start : std::exchange(pinned, {}))
    succeedsQuietly([&] { return hpcmHostUnregister(start); });
  stopSharing(false);
}

void prepareMessagesForReset() {
  if (deviceMemory)
    deviceMemory->release();
  stopSharing(true);
}

} // namespace hpcm::device
