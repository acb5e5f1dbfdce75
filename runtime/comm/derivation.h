// Making communicators from communicators. All of these are collective.
#ifndef HPCM_COMM_DERIVATION_H
#define HPCM_COMM_DERIVATION_H

#include "comm/communicator.h"
#include "comm/task.h"
#include "comm/transfer.h"

namespace hpcm::comm {

/// Null for the colour HPCM_UNDEFINED, and for one that the remote group lacks.
Ref<Communicator> split(Communicator &parent, int colour, int key);
/// Collective over `group` alone, which must contain this process.
Ref<Communicator> createAmong(const Communicator &parent, const Ref<Group> &group, int tag);

/// A communicator of the same processes, which carries no message until startDuplicate() is done.
Ref<Communicator> blankDuplicate(const Communicator &parent);
Task startDuplicate(Communicator &parent, const Ref<Communicator> &copy);

/// An intercommunicator. Only the rank `leader` has a `bridge`, which leads to the other leader.
Ref<Communicator> connect(Communicator &local, int leader, const std::optional<Envelope> &bridge);
Ref<Communicator> merge(Communicator &inter, bool high);

} // namespace hpcm::comm

#endif
