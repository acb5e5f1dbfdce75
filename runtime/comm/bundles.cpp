#include "comm/bundles.h"

#include "comm/process.h"
#include "comm/transfer.h"
#include "profile/recorder.h"

#include <cstring>

namespace hpcm::comm {
namespace {

using transport::Header;
using transport::Kind;

constexpr std::size_t longestBundle = 16 * 1024;

/// What stands before each part's data.
struct Label {
  std::uint32_t context;
  std::int32_t tag;
  std::uint32_t size;
};

} // namespace

class Bundles::Bundle final : public transport::Completion {
public:
  bool hasRoom(std::size_t size) const { return used + sizeof(Label) + size <= longestBundle; }

  void add(const Label &label, const Buffer &data, Operation &send) {
    if (const std::size_t needed = used + sizeof label + label.size; needed > bytes.size())
      bytes.resize(needed);
    std::memcpy(&bytes[used], &label, sizeof label);
    used += sizeof label;
    if (const void *block = data.direct())
      std::memcpy(&bytes[used], block, label.size);
    else
      data.pack(bytes.data() + used);
    used += label.size;
    sends.push_back(&send);
  }

  /// It takes its place among the messages to its peer only now, so it holds up none of them.
  void send() {
    Process &self = process();
    header = Header{0, 0, self.rank(), Kind::Bundle, self.messagesSent[peer]++};
    transport::Data data(bytes.data(), used);
    if (sends.size() == 1) {
      Label label{};
      std::memcpy(&label, bytes.data(), sizeof label);
      header = Header{label.context, label.tag, header.sender, Kind::Eager, header.sequence};
      data = {bytes.data() + sizeof label, label.size};
    }
    if (profile::isOn())
      profile::recordSend(peer, used - sends.size() * sizeof(Label));
    // The header will arrive, and the send will end.
    self.ledger.caused += 2;
    ++self.bundles.leaving;
    self.transport->send(peer, header, data, transport::Protocol::Eager, *this);
  }

  /// A rank of the world.
  int peer = 0;

private:
  void transferred() noexcept override {
    Process &self = process();
    ++self.ledger.seen;
    for (Operation *send : sends)
      send->finish();
    sends.clear();
    used = 0;
    --self.bundles.leaving;
    self.bundles.spare.push_back(this);
  }

  Header header{};
  std::vector<std::byte> bytes;
  std::size_t used = 0;
  std::vector<Operation *> sends;
};

Bundles::Bundles() = default;
Bundles::~Bundles() = default;

Bundles::Bundle &Bundles::openTo(int peer, std::size_t size) {
  for (auto next = open.rbegin(); next != open.rend(); ++next)
    if ((*next)->peer == peer && (*next)->hasRoom(size))
      return **next;
  if (spare.empty())
    spare.push_back(all.emplace_back(std::make_unique<Bundle>()).get());
  Bundle &bundle = *open.emplace_back(spare.back());
  spare.pop_back();
  bundle.peer = peer;
  return bundle;
}

bool Bundles::add(const Buffer &data, const Envelope &envelope, Operation &send) {
  Process &self = process();
  const std::size_t size = data.size();
  if (envelope.peer == HPCM_PROC_NULL || size > longestPart || size >= self.settings.eagerLimit)
    return false;
  const int peer = envelope.comm.group->worldRank(envelope.peer);
  if (peer == self.rank() || !self.flow.hasCredit(peer))
    return false;
  self.flow.spend(peer, size);
  const std::uint32_t context = envelope.comm.context(envelope.peer, envelope.channel);
  if (self.inFlight.isTallied) [[unlikely]]
    self.inFlight.sent(peer, context, envelope.tag, envelope.origin());
  openTo(peer, size).add({context, envelope.tag, static_cast<std::uint32_t>(size)}, data, send);
  return true;
}

void Bundles::sendAll() {
  for (Bundle *bundle : open)
    bundle->send();
  open.clear();
}

void Bundles::unpack(const Header &header, const transport::Payload &payload, Mailbox &mailbox) {
  const auto *next = static_cast<const std::byte *>(payload.data);
  for (const std::byte *end = next + payload.size; next != end;) {
    Label label{};
    std::memcpy(&label, next, sizeof label);
    next += sizeof label;
    mailbox.deliver(Header{label.context, label.tag, header.sender, Kind::Eager, header.sequence},
                    {label.size, next});
    next += label.size;
  }
}

} // namespace hpcm::comm
