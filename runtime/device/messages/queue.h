// A stream of the runtime's own on one device, with the memory that its kernels need.
#pragma once

#include "device/messages/kernels.h"

#include <map>
#include <optional>

namespace hpcm::device {

class MessageQueue final : public DeviceQueue {
public:
  explicit MessageQueue(int device);
  MessageQueue(const MessageQueue &) = delete;
  ~MessageQueue();

  void startCopy(const Box &box, void *packed, Direction direction) override;
  bool hasKernels() override;
  void startKernel(void *start, const std::shared_ptr<const DeviceLayout> &layout, size_t skip,
                   size_t size, void *packed, Direction direction) override;
  void startCombining(Number number, Operator op, const void *left, const void *right, void *out,
                      size_t count) override;
  Ticket mark() override;
  void wait(Ticket ticket) override;
  void finish() override;
  void *borrow(size_t size) override;
  void giveBack(void *memory) override;
  const void *open(const Passport &passport) override;

private:
  struct Table {
    void *runs = nullptr;
    // Of all its offsets, strides and lengths.
    size_t bits = 0;
  };

  const Table &tableOf(const std::shared_ptr<const DeviceLayout> &layout);
  void *borrowOrFail(size_t size);

  int device;
  hpcmStream_t stream = nullptr;
  // An event that is used again stands for later work, which is still safe to wait for.
  std::array<hpcmEvent_t, 64> events{};
  Ticket lastTicket = 0;
  std::optional<MessageKernels> kernels;
  // Where the pack kernel has the packed side.
  void *scratch = nullptr;
  std::map<std::shared_ptr<const DeviceLayout>, Table> tables;
  // Freeing waits for the whole device, so what is given back is kept, by size.
  std::multimap<size_t, void *> spares;
};

} // namespace hpcm::device
