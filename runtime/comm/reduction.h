#ifndef HPCM_COMM_REDUCTION_H
#define HPCM_COMM_REDUCTION_H

#include "comm/buffer.h"

namespace hpcm::comm {

struct Op : Counted<Op> {
  /// Null for a predefined operation.
  HPCM_User_function *function = nullptr;
  bool commutative = true;
};

extern HandleTable<Op> ops;

void defineOps();

/// An operation, checked against the datatype that it is to work on.
class Reduction {
public:
  Reduction(HPCM_Op op, HPCM_Datatype type);

  /// Computes `out = left op right` in host memory. `out` may be either operand; if it is `left`,
  /// then `right` may be overwritten.
  void apply(const Buffer &left, const Buffer &right, const Buffer &out) const;

  /// Null for a user's operation.
  Combiner predefined() const { return combiner; }

private:
  Combiner combiner = nullptr;
  HPCM_User_function *function;
  HPCM_Datatype datatype;
};

} // namespace hpcm::comm

#endif
