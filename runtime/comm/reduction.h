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

/// Counts the reductions that may yet call a function of the program.
class UserFunctionUse {
public:
  explicit UserFunctionUse(bool counts) : counts(counts) { total += counts ? 1 : 0; }
  UserFunctionUse(const UserFunctionUse &other) : UserFunctionUse(other.counts) {}
  UserFunctionUse &operator=(const UserFunctionUse &) = delete;
  ~UserFunctionUse() { total -= counts ? 1 : 0; }

  static bool any() { return total != 0; }

private:
  static inline int total = 0;
  bool counts;
};

/// An operation, checked against the datatype that it is to work on.
class Reduction {
public:
  Reduction(HPCM_Op op, HPCM_Datatype type);

  /// The device that should do the arithmetic on this input, or null for the host.
  DeviceQueue *deviceFor(const Buffer &input) const;

  /// Computes `out = left op right`. `out` may be either operand; if it is `left`, then `right` may
  /// be overwritten. It is quick where all three are on the host, or on a device from deviceFor.
  void apply(const Buffer &left, const Buffer &right, const Buffer &out) const;

  /// Null for a user's operation.
  Combiner predefined() const { return combiner; }

private:
  void applyWithDevice(const Buffer &left, const Buffer &right, const Buffer &out) const;

  Combiner combiner = nullptr;
  HPCM_Op op;
  HPCM_User_function *function;
  HPCM_Datatype datatype;
  UserFunctionUse use{function != nullptr};
};

} // namespace hpcm::comm

#endif
