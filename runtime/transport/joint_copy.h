// A long message within a host, which its two ranks copy together: the receiver reads chunks out of
// the sender, and the sender, if it is waiting anyway, writes others into the receiver.
#ifndef HPCM_TRANSPORT_JOINT_COPY_H
#define HPCM_TRANSPORT_JOINT_COPY_H

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace hpcm::transport {

/// Lives in memory that both ranks map, and starts as zeros.
class alignas(128) JointCopy {
public:
  enum class Side { Sender, Receiver };

  /// Below this, one rank has finished before the other has joined in.
  static constexpr std::size_t shortestMessage = 256 * 1024;

  /// Whether the kernel lets this process copy to and from `process`, which has memory at
  /// `address`.
  static bool isPermitted(int process, std::uintptr_t address);
  /// Whether this process may make those calls at all: a container's filter may refuse them.
  static bool isAvailable();

  /// The sender's first step. Returns false if the last message is still using this.
  bool offer(int senderRank, int receiverProcess, const void *data, std::size_t size);
  /// The receiver's first step.
  void accept(void *destination);
  /// Copies chunks until none is unclaimed. Returns how many, or -1 with errno set.
  int work(Side side);
  bool finished() const { return copied == size; }
  /// Each side's last step.
  void leave() { --users; }

  std::size_t length() const { return size; }
  int senderRank() const { return sender; }

private:
  std::atomic<int> users;
  int sender;
  int senderProcess;
  int receiverProcess;
  std::size_t size;
  std::uintptr_t source;
  /// 0 until the receive has matched.
  std::atomic<std::uintptr_t> target;
  std::atomic<std::size_t> claimed;
  std::atomic<std::size_t> copied;
};

} // namespace hpcm::transport

#endif
