#include "comm/reduction.h"

#include <algorithm>
#include <climits>

namespace hpcm::comm {

HandleTable<Op> ops(HandleKind::Op, HPCM_ERR_OP, "reduction operation");

void defineOps() {
  for (HPCM_Op op = HPCM_MAX; op <= HPCM_NO_OP; ++op)
    ops.define(op, new Op);
}

Reduction::Reduction(HPCM_Op op, HPCM_Datatype type) : function(ops[op].function), datatype(type) {
  const Datatype &operands = datatypes[type];
  if (!function && operands.arithmetic)
    combiner = operands.arithmetic(op);
  if (!function && !combiner)
    fail(HPCM_ERR_OP, "this predefined operation does not apply to %s",
         datatypes.isPredefined(type) ? operands.name.c_str() : "a derived datatype");
}

void Reduction::apply(const Buffer &left, const Buffer &right, const Buffer &out) const {
  if (combiner) {
    combiner(left.start(), right.start(), out.start(), out.count());
    return;
  }
  // A user's function leaves its result in its right operand.
  const Buffer &target = out.start() == left.start() ? right : out;
  target.copyFrom(right);
  for (std::size_t done = 0; done < out.count(); done += INT_MAX) {
    int count = static_cast<int>(std::min<std::size_t>(out.count() - done, INT_MAX));
    HPCM_Datatype type = datatype;
    function(left.slice(done, count).start(), target.slice(done, count).start(), &count, &type);
  }
  out.copyFrom(target);
}

} // namespace hpcm::comm
