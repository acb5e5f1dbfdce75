#include "transport/handover.h"

#include <algorithm>
#include <cerrno>
#include <sys/uio.h>

namespace hpcm::transport {

bool Handover::offer(int senderRank, const Data &data) {
  if (users.load(std::memory_order_acquire) != 0)
    return false;
  // The slot that carries the offer publishes all of these.
  users.store(2, std::memory_order_relaxed);
  sender = senderRank;
  length = data.size;
  source = reinterpret_cast<std::uintptr_t>(data.block);
  usesLane = data.device && data.device->wantsLane();
  isDescribed = data.device && data.device->describe(description);
  answer.store(Answer::None, std::memory_order_relaxed);
  claimed.store(0, std::memory_order_relaxed);
  copied.store(0, std::memory_order_relaxed);
  return true;
}

Handover::Claim Handover::claim(std::size_t most) {
  const std::size_t offset = std::min(claimed.fetch_add(most), length);
  return {offset, std::min(most, length - offset)};
}

static bool copy(decltype(process_vm_readv) call, int process, void *here, std::uintptr_t there,
                 std::size_t size) {
  const iovec local{here, size};
  const iovec remote{reinterpret_cast<void *>(there), size};
  const ssize_t moved = call(process, &local, 1, &remote, 1, 0);
  // A copy stops short where a buffer runs into unmapped memory.
  if (moved >= 0 && moved != static_cast<ssize_t>(size))
    errno = EFAULT;
  return moved == static_cast<ssize_t>(size);
}

bool readProcess(int process, std::uintptr_t from, void *to, std::size_t size) {
  return copy(process_vm_readv, process, to, from, size);
}

bool writeProcess(int process, const void *from, std::uintptr_t to, std::size_t size) {
  return copy(process_vm_writev, process, const_cast<void *>(from), to, size);
}

} // namespace hpcm::transport
