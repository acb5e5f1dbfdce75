// What a checkpoint must know of a rank's messages.
#ifndef HPCM_COMM_IN_FLIGHT_H
#define HPCM_COMM_IN_FLIGHT_H

#include "comm/call.h"
#include "common/messaging_state.h"
#include "transport/message.h"

namespace hpcm::comm {

class InFlight final : public MessagingState {
public:
  /// For the callers of the next two to test. `receiver` is a rank of the world.
  const bool isTallied = talliesMessages;
  void sent(int receiver, std::uint32_t context, int tag, const Call &origin);
  /// A receive has matched the message, or its sender has cancelled it.
  void taken(const transport::Header &header);

  Traffic traffic() override;
  void waitUntil(const char *name, const std::function<bool(int)> &hasEnded) override;

  /// The messages that a matching probe has taken, and that the program has yet to receive.
  int probed = 0;

private:
  Tallies tallies;
};

} // namespace hpcm::comm

#endif
