#include "Watchers.h"

namespace hpcm::simulation {
namespace {

/// From `address` to the end of its object.
std::optional<int64_t> roomAt(const Value &address) {
  if (!address.index() || !address.object->bytes || address.number < 0)
    return std::nullopt;
  const std::optional<int64_t> each = address.number ? bytesOf(address.object->element) : 0;
  return each ? std::optional(*address.object->bytes - address.number * *each) : std::nullopt;
}

class BufferOverrun : public Watcher {
public:
  using Watcher::Watcher;

  void onCall(const Call &call) override {
    for (const Buffer &buffer : call.buffers) {
      const std::optional<int64_t> room = roomAt(buffer.address), bytes = buffer.bytes();
      const bool hasPeer = !buffer.peer || !buffer.peer->isNamed("MPI_PROC_NULL");
      if (buffer.isUsed != Truth::Yes || !hasPeer || !room || !bytes || *bytes == 0 ||
          *bytes <= *room)
        continue;
      // At an edge, a program may give a place beyond its array along with no neighbour.
      if (buffer.peer && !buffer.peer->isInteger() && buffer.address.number != 0)
        continue;
      const Object &object = *buffer.address.object;
      rank.report(
          {"buffer-overrun", call.site,
           llvm::formatv(
               "{0} {1} {2} bytes ({3}{4}), but {5} has {6}{7}", call.function->legacy,
               buffer.isWritten ? "may write" : "uses", *bytes, describe(buffer.signature()),
               buffer.parts > 1 ? llvm::formatv(" for each of {0} ranks", buffer.parts).str() : "",
               describe(object), std::max<int64_t>(*room, 0),
               buffer.address.number ? " from there" : ""),
           originOf(object), rank.trust({buffer.count, buffer.datatypeHandle})});
      return;
    }
  }
};

} // namespace

std::unique_ptr<Watcher> watchBufferOverrun(Rank &rank) {
  return std::make_unique<BufferOverrun>(rank);
}

} // namespace hpcm::simulation
