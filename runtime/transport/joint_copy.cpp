#include "transport/joint_copy.h"

#include <algorithm>
#include <cerrno>
#include <sys/uio.h>
#include <unistd.h>

namespace hpcm::transport {
namespace {

constexpr std::size_t longestChunk = 512 * 1024;

iovec range(std::uintptr_t start, std::size_t length) {
  return {reinterpret_cast<void *>(start), length};
}

} // namespace

bool JointCopy::isPermitted(int process, std::uintptr_t address) {
  char byte = 0;
  const iovec local{&byte, 1};
  const iovec remote = range(address, 1);
  return process_vm_readv(process, &local, 1, &remote, 1, 0) == 1 &&
         process_vm_writev(process, &local, 0, &remote, 0, 0) == 0;
}

bool JointCopy::isAvailable() {
  const char byte = 0;
  return isPermitted(getpid(), reinterpret_cast<std::uintptr_t>(&byte));
}

bool JointCopy::offer(int senderRank, int receiver, const void *data, std::size_t bytes) {
  if (users != 0)
    return false;
  users = 2;
  sender = senderRank;
  senderProcess = getpid();
  receiverProcess = receiver;
  size = bytes;
  source = reinterpret_cast<std::uintptr_t>(data);
  target = 0;
  claimed = 0;
  copied = 0;
  return true;
}

void JointCopy::accept(void *destination) {
  target = reinterpret_cast<std::uintptr_t>(destination);
}

int JointCopy::work(Side side) {
  const std::size_t chunk = std::min(longestChunk, (size + 1) / 2);
  int chunks = 0;
  while (target != 0 && claimed < size) {
    const std::size_t offset = claimed.fetch_add(chunk);
    if (offset >= size)
      break;
    const std::size_t length = std::min(chunk, size - offset);
    const iovec from = range(source + offset, length);
    const iovec to = range(target + offset, length);
    const ssize_t moved = side == Side::Sender
                              ? process_vm_writev(receiverProcess, &from, 1, &to, 1, 0)
                              : process_vm_readv(senderProcess, &to, 1, &from, 1, 0);
    if (moved != static_cast<ssize_t>(length)) {
      // A copy stops short where a buffer runs into unmapped memory.
      if (moved >= 0)
        errno = EFAULT;
      return -1;
    }
    copied += length;
    ++chunks;
  }
  return chunks;
}

} // namespace hpcm::transport
