#include "comm/collective/reduction_tree.h"

namespace hpcm::comm {
namespace {

class Absorber final : public transport::Scattered {
public:
  Absorber(Combiner combiner, const Buffer &mine, const Buffer &out, bool otherIsLower)
      : combiner(combiner), mine(static_cast<const std::byte *>(mine.direct())),
        out(static_cast<std::byte *>(out.direct())), length(out.size()),
        elementSize(out.type().size), otherIsLower(otherIsLower) {}

  bool isUsable() const { return combiner && mine && out && std::has_single_bit(elementSize); }

  void unpack(std::size_t offset, const void *other, std::size_t size) noexcept override {
    combiner(otherIsLower ? other : mine + offset, otherIsLower ? mine + offset : other,
             out + offset, size / elementSize);
  }
  std::size_t size() const noexcept override { return length; }

private:
  Combiner combiner;
  const std::byte *mine;
  std::byte *out;
  std::size_t length;
  std::size_t elementSize;
  bool otherIsLower;
};

} // namespace

Task Accumulator::receiveAndAdd(const Team &team, int peer, Buffer incoming, std::size_t first) {
  const bool otherIsLower = peer < team.rank();
  Absorber absorber(reduction.predefined(), current->slice(first, incoming.count()),
                    target->slice(first, incoming.count()), otherIsLower);
  Receive receive(incoming, team.with(peer), absorber.isUsable() ? &absorber : nullptr);
  co_await receive;
  if (isShort(receive, incoming.size()))
    co_yield sizesDiffer(receive);
  if (receive.absorbed)
    current = target;
  else
    add(incoming, otherIsLower, first);
}

} // namespace hpcm::comm
