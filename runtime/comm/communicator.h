#ifndef HPCM_COMM_COMMUNICATOR_H
#define HPCM_COMM_COMMUNICATOR_H

#include "comm/attribute.h"
#include "comm/error_handler.h"
#include "comm/group.h"

#include <cstdint>
#include <optional>

namespace hpcm::comm {

/// The kinds of traffic in a communicator, which never match each other.
enum class Channel : std::uint32_t { Program, Collective, Subgroup, Count };

struct Cartesian {
  std::vector<int> dimensions;
  std::vector<int> periodic;
};

struct Communicator : Counted<Communicator> {
  Communicator(Ref<Group> group, std::vector<std::uint32_t> contexts, Ref<ErrorHandler> handler);

  int size() const { return group->size(); }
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
  std::optional<Cartesian> cartesian;
  Attributes attributes;
  std::string name;
};

extern HandleTable<Communicator> communicators;

void defineCommunicators(int worldRank, int worldSize);
/// Gives a new communicator its handle. Null gives HPCM_COMM_NULL.
HPCM_Comm publish(const Ref<Communicator> &communicator);

/// Collective. Null for the colour HPCM_UNDEFINED.
Ref<Communicator> split(Communicator &parent, int colour, int key);
/// Collective over `group` alone, which must contain this process.
Ref<Communicator> createAmong(const Communicator &parent, const Ref<Group> &group, int tag);

} // namespace hpcm::comm

#endif
