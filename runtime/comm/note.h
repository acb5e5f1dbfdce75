// What the runtimes of two ranks tell each other. A note has no place in the order of messages.
#ifndef HPCM_COMM_NOTE_H
#define HPCM_COMM_NOTE_H

#include "transport/message.h"

namespace hpcm::comm {

/// Not for use inside the transport's callbacks.
void sendNote(int peer, transport::Kind kind, std::int64_t value);
/// Passes a note on to what it concerns.
void noteArrived(const transport::Header &header, const transport::Payload &payload);

} // namespace hpcm::comm

#endif
