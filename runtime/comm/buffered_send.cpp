#include "comm/buffered_send.h"

#include "comm/progress.h"

#include <list>

namespace hpcm::comm {
namespace {

struct Outgoing {
  Outgoing(const Buffer &data, const Envelope &envelope)
      : size(data.size()), send(data, envelope, SendMode::Buffered) {}

  std::size_t size;
  Send send;
};

std::optional<AttachedBuffer> attached;
std::list<Outgoing> outgoing;
std::size_t bytesInUse = 0;

void reclaim() {
  outgoing.remove_if([](const Outgoing &each) {
    if (each.send.done())
      bytesInUse -= each.size;
    return each.send.done();
  });
}

} // namespace

void attachBuffer(AttachedBuffer buffer) {
  if (buffer.size < 0)
    fail(HPCM_ERR_ARG, "the size %d is negative", buffer.size);
  if (attached)
    fail(HPCM_ERR_BUFFER, "a buffer is already attached");
  attached = buffer;
}

std::optional<AttachedBuffer> attachedBuffer() { return attached; }

AttachedBuffer detachBuffer() {
  waitUntil([] {
    reclaim();
    return outgoing.empty();
  });
  return std::exchange(attached, std::nullopt).value_or(AttachedBuffer{});
}

void sendBuffered(const Buffer &data, const Envelope &envelope) {
  if (envelope.peer == HPCM_PROC_NULL)
    return;
  if (!attached)
    fail(HPCM_ERR_BUFFER, "a buffered send needs a buffer from HPCM_Buffer_attach");
  const auto capacity = static_cast<std::size_t>(attached->size);
  for (bool moving = true; moving && bytesInUse + data.size() > capacity;) {
    moving = progress();
    reclaim();
  }
  if (bytesInUse + data.size() > capacity)
    fail(HPCM_ERR_BUFFER, "the message has %zu bytes, and the attached buffer has %zu free",
         data.size(), capacity - bytesInUse);
  if (outgoing.emplace_back(data, envelope).send.done())
    outgoing.pop_back();
  else
    bytesInUse += data.size();
}

} // namespace hpcm::comm
