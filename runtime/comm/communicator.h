#ifndef HPCM_COMM_COMMUNICATOR_H
#define HPCM_COMM_COMMUNICATOR_H

#include "comm/attribute.h"
#include "comm/error_handler.h"
#include "comm/group.h"

#include <cstdint>
#include <optional>

namespace hpcm::comm {

/// The kinds of traffic in a communicator, which never match each other.
enum class Channel : std::uint32_t { Program, Collective, Subgroup, Bridge, Count };

struct Cartesian {
  std::vector<int> dimensions;
  std::vector<int> periodic;
};

/// Every rank's neighbours, as HPCM_Graph_create takes them.
struct Graph {
  std::vector<int> index;
  std::vector<int> edges;
};

/// One rank's neighbours.
struct Neighbours {
  std::vector<int> sources;
  std::vector<int> destinations;
  bool weighted = false;
  std::vector<int> sourceWeights{};
  std::vector<int> destinationWeights{};
};

struct Topology {
  int kind = HPCM_UNDEFINED;
  Cartesian grid{};
  Graph graph{};
  Neighbours neighbours{};
};

/// In an intercommunicator, `group`, size() and the ranks of messages are those of the remote
/// group. This process has the place after its last member, so matching needs no special case.
struct Communicator : Counted<Communicator> {
  Communicator(Ref<Group> group, std::vector<std::uint32_t> contexts, Ref<ErrorHandler> handler);

  int size() const { return group->size(); }
  /// The communicator that has this process as a member.
  Communicator &home() { return local ? *local : *this; }
  /// From 0 up.
  std::vector<int> ranks() const;
  std::uint32_t context(int member, Channel channel) const {
    return contexts[member] + static_cast<std::uint32_t>(channel);
  }

  Ref<Group> group;
  int rank;
  /// Each member numbers its own communicators, and a message carries its receiver's number. So
  /// members need not agree on one, which threads creating communicators at once would upset.
  std::vector<std::uint32_t> contexts;
  /// Members start collectives in the same order, so this count tells their messages apart.
  unsigned collectivesStarted = 0;
  Ref<ErrorHandler> errorHandler;
  /// A window or file has a communicator of its own, which holds its handle, error handler, name
  /// and attributes.
  HPCM_Comm handle = HPCM_COMM_NULL;
  Topology topology;
  /// In an intercommunicator, a private communicator of the local group; otherwise null.
  Ref<Communicator> local;
  Attributes attributes;
  std::string name;
};

extern HandleTable<Communicator> communicators;

/// For the calls that are not defined on an intercommunicator.
Communicator &intracommunicator(HPCM_Comm handle);

void defineCommunicators(int worldRank, int worldSize);
/// Gives a new communicator its handle. Null gives HPCM_COMM_NULL.
HPCM_Comm publish(const Ref<Communicator> &communicator);

/// Never reused, so a stray message for a freed communicator cannot reach a later one.
std::uint32_t newContext();
inline std::uint32_t nextContext = 0;

} // namespace hpcm::comm

#endif
