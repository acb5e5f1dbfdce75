// The one order in which reductions combine ranks, whatever the algorithm, root or message size, so
// that the result's bits depend on the number of ranks alone.
//
// The first ranks pair off, leaving a power of two of leaves. Neighbouring leaves then combine as a
// balanced binary tree. The lower ranks are always the left operand, so an operation need not
// commute.
#ifndef HPCM_COMM_COLLECTIVE_REDUCTION_TREE_H
#define HPCM_COMM_COLLECTIVE_REDUCTION_TREE_H

#include "comm/collective/team.h"
#include "comm/reduction.h"

#include <bit>

namespace hpcm::comm {

inline constexpr int noRoot = -1;

struct ReductionTree {
  explicit ReductionTree(int ranks)
      : leaves(static_cast<int>(std::bit_floor(static_cast<unsigned>(ranks)))),
        pairs(ranks - leaves) {}

  bool isPaired(int rank) const { return rank < 2 * pairs; }
  int leafOf(int rank) const { return isPaired(rank) ? rank / 2 : rank - pairs; }
  int firstRankOf(int leaf) const { return leaf < pairs ? 2 * leaf : leaf + pairs; }
  /// Who has the value of the `width` leaves around `leaf`: the root if it is among them, and
  /// otherwise their first rank.
  int holderOf(int leaf, int width, int root) const {
    return root != noRoot && leaf / width == leafOf(root) / width
               ? root
               : firstRankOf(leaf / width * width);
  }

  int leaves;
  int pairs;
};

/// A rank's partial result. Until something is added, it is the input itself.
class Accumulator {
public:
  /// Works in `result` if there is one, and it lies where the arithmetic is done.
  Accumulator(const Buffer &input, const Buffer *result, const Reduction &reduction)
      : device(reduction.deviceFor(input)), reduction(reduction), current(&input), target(result) {
    if (!result || result->onDevice() != (device != nullptr))
      target = &own.emplace(input, device).buffer();
    if (!device && input.onDevice()) {
      target->copyFrom(input);
      current = target;
    }
  }
  Accumulator(const Accumulator &) = delete;

  const Buffer &value() const { return *current; }
  /// Where the value is once something has been added.
  const Buffer &storage() const { return *target; }

  /// Combines `other` with as many elements, from `first` on; the rest lose their value. `other`
  /// may be overwritten.
  void add(const Buffer &other, bool otherIsLower, std::size_t first = 0) {
    if (other.count() == target->count()) {
      reduction.apply(otherIsLower ? other : *current, otherIsLower ? *current : other, *target);
      current = target;
      return;
    }
    const Buffer mine = current->slice(first, other.count());
    reduction.apply(otherIsLower ? other : mine, otherIsLower ? mine : other,
                    target->slice(first, other.count()));
    current = target;
  }

  /// Receives `incoming` from `peer`, and adds it likewise. Where the message comes in pieces, each
  /// is added as it arrives, and `incoming` is never written.
  Task receiveAndAdd(const Team &team, int peer, Buffer incoming, std::size_t first = 0);

  /// Where the operands belong; null for the host.
  DeviceQueue *const device;

private:
  const Reduction &reduction;
  std::optional<Workspace> own;
  const Buffer *current;
  const Buffer *target;
};

} // namespace hpcm::comm

#endif
