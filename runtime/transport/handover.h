// What two ranks of one host share about a long message. The sender passes it through their ring in
// pieces, so that both copy at once. If the sender is busy elsewhere, the receiver reads it out of
// the sender's memory. A very long one they copy directly, a part each, since pieces are slow
// between cores that share no cache.
#ifndef HPCM_TRANSPORT_HANDOVER_H
#define HPCM_TRANSPORT_HANDOVER_H

#include "transport/message.h"

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace hpcm::transport {

/// Lives in memory that both ranks map, and starts as zeros.
class alignas(128) Handover {
public:
  /// Bytes of the message that one side has taken on.
  struct Claim {
    std::size_t offset = 0;
    std::size_t size = 0;
  };

  /// The sender's first step. Returns false if the last message is still using this.
  bool offer(int senderRank, const Data &data);
  /// One of these is the receiver's first step.
  /// With `block`, the sender is invited to write there; with `wantsLane`, to use the lane.
  void accept(void *block, bool wantsLane) {
    usesLane |= wantsLane;
    destination = reinterpret_cast<std::uintptr_t>(block);
    answer.store(Answer::Accepted, std::memory_order_release);
  }
  void decline() { answer.store(Answer::Declined, std::memory_order_release); }
  /// Takes on up to `most` of the bytes that neither side has yet.
  Claim claim(std::size_t most);
  /// One side has copied that much from the one process to the other.
  void noteCopied(std::size_t size) { copied += size; }
  /// Each side's last step.
  void leave() { --users; }

  bool isAccepted() const { return answer.load(std::memory_order_acquire) == Answer::Accepted; }
  bool isDeclined() const { return answer.load(std::memory_order_acquire) == Answer::Declined; }
  bool hasUnclaimed() const { return claimed.load(std::memory_order_relaxed) < length; }
  std::size_t bytesCopied() const { return copied; }
  std::size_t size() const { return length; }
  int senderRank() const { return sender; }
  /// An address of the sender's, or 0.
  std::uintptr_t block() const { return source; }
  /// An address of the receiver's, or 0. Only once the offer is accepted.
  std::uintptr_t target() const { return destination; }

  bool goesThroughLane() const { return usesLane; }
  /// Null unless the sender's device memory can be opened.
  const Passport *passport() const { return isDescribed ? &description : nullptr; }

private:
  enum class Answer { None, Accepted, Declined };

  std::atomic<int> users;
  int sender;
  std::size_t length;
  std::uintptr_t source;
  std::uintptr_t destination;
  std::atomic<Answer> answer;
  std::atomic<std::size_t> claimed;
  std::atomic<std::size_t> copied;
  bool usesLane, isDescribed;
  Passport description;
};

// These return false with errno set, as where a container forbids them.
bool readProcess(int process, std::uintptr_t from, void *to, std::size_t size);
bool writeProcess(int process, const void *from, std::uintptr_t to, std::size_t size);

} // namespace hpcm::transport

#endif
