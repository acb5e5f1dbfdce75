// What messages know of a device's memory. The cpu device's strict mode derives from it.
#pragma once

#include "device/messages/queue.h"

#include <set>

namespace hpcm::device {

class MessageMemory : public DeviceMemory {
public:
  MessageMemory();
  virtual ~MessageMemory() = default;

  Vendor vendor() const override;
  int currentDevice() override;
  void useDevice(int device) override;
  DeviceQueue &queueOf(int device) override;
  void pin(void *start, size_t size) override;
  bool describe(const void *pointer, Passport &passport) override;
  void *forNetwork(const void *pointer) override { return const_cast<void *>(pointer); }
  bool watchesUses() override { return false; }
  void noteUse(const Box &, const std::string &) override {}
  void release() override;

protected:
  Location ask(const void *pointer) override;

private:
  std::map<int, MessageQueue> queues;
  // Also those that could not be pinned, which are not tried again.
  std::set<void *> pinned;
};

// A reset destroys streams and memory, so those of messages go first.
void prepareMessagesForReset();

} // namespace hpcm::device
