// The two ends of one message. Their arguments have been checked.
#ifndef HPCM_COMM_TRANSFER_H
#define HPCM_COMM_TRANSFER_H

#include "comm/call.h"
#include "comm/communicator.h"
#include "comm/device/pieces.h"
#include "comm/mailbox.h"
#include "comm/recalls.h"

namespace hpcm::comm {

/// What the messages of a deferred call know of it. They may be made during any later call.
struct Deferral {
  Call call;
  /// Whether its short messages wait to travel with others.
  bool merges = false;
};

/// Where a message goes to or comes from. `peer` is a rank of `comm`, or a special rank.
struct Envelope {
  Pattern pattern() const {
    return {comm.context(comm.rank, channel), peer < 0 ? peer : comm.group->worldRank(peer), tag};
  }
  Call origin() const { return deferral ? deferral->call : Call::current(); }

  const Communicator &comm;
  int peer;
  int tag;
  Channel channel = Channel::Program;
  const Deferral *deferral = nullptr;
};

inline constexpr HPCM_Status nobodyStatus{HPCM_PROC_NULL, HPCM_ANY_TAG, HPCM_SUCCESS, 0, 0};

inline HPCM_Status statusOf(const Group &group, const transport::Header &header, std::size_t size) {
  return {group.rankOf(header.sender), header.tag, HPCM_SUCCESS, 0, size};
}

enum class SendMode {
  Standard,
  /// Done only once a receive has matched it.
  Synchronous,
  /// Works on a copy, so the program's buffer is free at once.
  Buffered,
};

/// Fetches an offer, and enters that in the ledger. The completion must enter its own event.
void fetchOffer(transport::Offer *offer, const transport::Data &destination,
                transport::Completion &completion);

/// A message's data in a buffer with gaps, which the transport copies as the pieces travel. What
/// lies beyond the end of the buffer is dropped.
class Pieces final : public transport::Scattered {
public:
  Pieces(Buffer buffer, std::size_t size) : buffer(std::move(buffer)), length(size) {}

  void pack(std::size_t offset, void *to, std::size_t size) noexcept override;
  void unpack(std::size_t offset, const void *from, std::size_t size) noexcept override;
  std::size_t size() const noexcept override { return length; }

private:
  Buffer buffer;
  std::size_t length;
  Buffer::Bookmark bookmark;
};

/// A short cut for a standard send that needs no waiting. Returns false if it did nothing.
bool sendAtOnce(const Buffer &data, const Envelope &envelope);

class Send final : public Operation, public Listed, transport::Completion {
public:
  Send(const Buffer &data, const Envelope &envelope, SendMode mode = SendMode::Standard);

  /// The sends that wait for their receivers, oldest first.
  static List<Send> &offered();
  Receipt receipt() const { return {receiver, header.sequence}; }

  transport::Header header{};
  /// A rank of the world.
  int receiver = HPCM_PROC_NULL;
  std::size_t size;
  const Channel channel;
  const Call origin;

private:
  transport::Data prepare(const Buffer &data, SendMode mode);
  void deliverToSelf(const Buffer &data, SendMode mode);
  void transferred() noexcept override;

  std::optional<Pieces> pieces;
  std::unique_ptr<DevicePieces> onDevice;
  Bytes packed;
};

class Receive final : public Operation, transport::Completion {
public:
  /// A long message of the buffer's size that comes in pieces goes to `absorber` instead, if there
  /// is one. No piece ends within a value of a basic type.
  Receive(Buffer buffer, const Envelope &envelope, transport::Scattered *absorber = nullptr);
  /// Receives a message that a probe has taken. Null stands for one from HPCM_PROC_NULL.
  Receive(Buffer buffer, Ref<Group> group, std::unique_ptr<Arrival> arrival);

  void accept(const transport::Header &header, const transport::Payload &payload);
  void accept(std::unique_ptr<Arrival> arrival);
  /// Takes a message of this same rank straight from its buffer. False if that is too long.
  bool copy(const transport::Header &header, const Buffer &source);
  /// Does nothing if a message has already matched.
  void cancel();
  /// The most bytes that it can take.
  std::size_t capacity() const { return buffer.size(); }

  Pattern pattern;
  Receive *next = nullptr;
  bool absorbed = false;
  const Channel channel = Channel::Program;
  const Call origin = Call::current();

private:
  void transferred() noexcept override;

  Buffer buffer;
  Ref<Group> group;
  transport::Scattered *absorber = nullptr;
  std::optional<Pieces> pieces;
  std::unique_ptr<DevicePieces> onDevice;
};

} // namespace hpcm::comm

#endif
