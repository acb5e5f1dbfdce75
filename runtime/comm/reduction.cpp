#include "comm/reduction.h"

#include "comm/device/side.h"

#include <algorithm>
#include <climits>

namespace hpcm::comm {

HandleTable<Op> ops(HandleKind::Op, HPCM_ERR_OP, "reduction operation");

static Operator operatorOf(HPCM_Op op) {
  // In the order of Operator.
  static constexpr std::array known{HPCM_MAX, HPCM_MIN,  HPCM_SUM,  HPCM_PROD, HPCM_LAND,
                                    HPCM_LOR, HPCM_LXOR, HPCM_BAND, HPCM_BOR,  HPCM_BXOR};
  return Operator(std::ranges::find(known, op) - known.begin());
}

void defineOps() {
  for (HPCM_Op op = HPCM_MAX; op <= HPCM_NO_OP; ++op)
    ops.define(op, new Op);
}

Reduction::Reduction(HPCM_Op op, HPCM_Datatype type)
    : op(op), function(ops[op].function), datatype(type) {
  const Datatype &operands = datatypes[type];
  if (!function && operands.arithmetic)
    combiner = operands.arithmetic(op);
  if (!function && !combiner)
    fail(HPCM_ERR_OP, "this predefined operation does not apply to %s",
         datatypes.isPredefined(type) ? operands.name.c_str() : "a derived datatype");
}

DeviceQueue *Reduction::deviceFor(const Buffer &input) const {
  // Below this, a launch and its wait take longer than bringing the data to the host.
  constexpr std::size_t shortestForDevice = 64 << 10;
  if (!input.onDevice())
    return nullptr;
  const DevicePaths::Reducing wanted = devicePaths().reducing;
  DeviceQueue &queue = deviceMemory->queueOf(input.location().device);
  const bool usesDevice =
      combiner && input.type().number != Number::none && wanted != DevicePaths::Reducing::Host &&
      (wanted == DevicePaths::Reducing::Device || input.size() >= shortestForDevice) &&
      queue.hasKernels();
  logPath(Call::current(), "reduces on", usesDevice ? "device" : "host", input.size());
  return usesDevice ? &queue : nullptr;
}

void Reduction::applyWithDevice(const Buffer &left, const Buffer &right, const Buffer &out) const {
  const auto isBesideOut = [&](const Buffer &operand) {
    return operand.onDevice() && operand.location().device == out.location().device;
  };
  if (combiner && out.type().number != Number::none && out.onDevice() && isBesideOut(left) &&
      isBesideOut(right) && DeviceSide(out).queue.hasKernels()) {
    for (const Buffer *operand : {&left, &right, &out})
      DeviceSide(*operand).noteUse(0, out.size());
    DeviceQueue &queue = DeviceSide(out).queue;
    queue.startCombining(out.type().number, operatorOf(op), left.start(), right.start(),
                         out.start(), out.count());
    return queue.finish();
  }
  const Workspace first(out), second(out);
  first.buffer().copyFrom(left);
  second.buffer().copyFrom(right);
  apply(first.buffer(), second.buffer(), second.buffer());
  out.copyFrom(second.buffer());
}

void Reduction::apply(const Buffer &left, const Buffer &right, const Buffer &out) const {
  if (left.onDevice() || right.onDevice() || out.onDevice())
    return applyWithDevice(left, right, out);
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
