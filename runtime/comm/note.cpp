#include "comm/note.h"

#include "comm/process.h"

namespace hpcm::comm {
namespace {

using transport::Kind;

struct Note final : transport::Completion {
  void transferred() noexcept override { delete this; }

  transport::Header header{};
  std::int64_t value = 0;
};

/// A rank may wait for such a note, so a job is in no deadlock while one is under way.
bool isAwaited(Kind kind) { return kind != Kind::Credit; }

} // namespace

void sendNote(int peer, Kind kind, std::int64_t value) {
  Process &self = process();
  auto *note = new Note;
  note->header.sender = self.rank();
  note->header.kind = kind;
  note->value = value;
  self.ledger.caused += isAwaited(kind) ? 1 : 0;
  self.transport->send(peer, note->header, {&note->value, sizeof note->value},
                       transport::Protocol::Eager, *note);
}

void noteArrived(const transport::Header &header, const transport::Payload &payload) {
  Process &self = process();
  std::int64_t value = 0;
  std::memcpy(&value, payload.data, sizeof value);
  self.ledger.seen += isAwaited(header.kind) ? 1 : 0;
  const Receipt message{header.sender, static_cast<std::uint32_t>(value)};
  if (header.kind == Kind::Credit)
    self.flow.credited(header.sender, value);
  else if (header.kind == Kind::Recall)
    self.recalls.asked(message);
  else
    self.recalls.answered(message, header.kind == Kind::Recalled);
}

} // namespace hpcm::comm
