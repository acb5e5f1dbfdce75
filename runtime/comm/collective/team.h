#ifndef HPCM_COMM_COLLECTIVE_TEAM_H
#define HPCM_COMM_COLLECTIVE_TEAM_H

#include "comm/process.h"
#include "comm/task.h"
#include "comm/transfer.h"

#include <algorithm>
#include <climits>

namespace hpcm::comm {

/// The ranks of one collective call, and the tag that sets its messages apart.
class Team {
public:
  /// Starts the communicator's next collective.
  explicit Team(Communicator &comm, const Deferral *deferral = nullptr)
      : Team(comm, Channel::Collective, static_cast<int>(comm.collectivesStarted++ & INT_MAX),
             deferral) {}
  Team(const Communicator &comm, Channel channel, int tag, const Deferral *deferral = nullptr)
      : comm(&comm), channel(channel), tag(tag), deferral(deferral) {}

  int rank() const { return comm->rank; }
  int size() const { return comm->size(); }
  /// The rank `distance` places on, around the ring. `distance` is above `-size()`.
  int shifted(int from, int distance) const { return (from + distance + size()) % size(); }
  /// Whether the ranks take turns on their cores, so that a turn costs more than many messages.
  /// Every rank has the same answer.
  bool takesTurns() const {
    const bootstrap::Place &place = process().job.place;
    return place.crowded && place.localSize == place.size && size() > 2;
  }
  /// For each rank, a number that those of its host share.
  std::vector<int> hosts() const {
    std::vector<int> numbers = comm->group->members();
    for (int &each : numbers)
      each = process().hostOf[each];
    return numbers;
  }
  /// Whether passing on this much takes far longer than a message's latency, on a network.
  bool isBoundByLinks(std::size_t bytes) const {
    constexpr std::size_t shortest = 128 * 1024;
    if (bytes < shortest)
      return false;
    const std::vector<int> numbers = hosts();
    return std::ranges::adjacent_find(numbers, std::not_equal_to()) != numbers.end();
  }
  Envelope with(int peer) const { return {*comm, peer, tag, channel, deferral}; }

private:
  Ref<const Communicator> comm;
  Channel channel;
  int tag;
  const Deferral *deferral;
};

/// The error for a rank's own block, which no message carries.
inline Error blockTooLong(std::size_t size, const Buffer &place) {
  return makeError(HPCM_ERR_TRUNCATE, "a block has %zu bytes, and its place holds %zu", size,
                   place.size());
}

/// Where data is passed on or combined, a short message would leave garbage in the result.
inline bool isShort(const Receive &receive, std::size_t size) {
  return receive.status.hpcm_bytes < size;
}

inline Error sizesDiffer(const Receive &receive) {
  return makeError(HPCM_ERR_COUNT, "the counts of this rank and rank %d do not agree",
                   receive.status.HPCM_SOURCE);
}

} // namespace hpcm::comm

#endif
