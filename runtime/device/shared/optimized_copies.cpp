// The copies of optimized code, which leave out what hpcm/optimize.h says that they may.
#include "device/messages/backend.h"
#include "device/shared/allocations.h"
#include "device/shared/errors.h"
#include "optimize/hoisting.h"
#include "optimize/stand_ins.h"
#include "optimize/unstaging.h"

using namespace hpcm::device;
using hpcm::optimize::Copy;
using hpcm::optimize::standIns;
namespace unstaging = hpcm::optimize::unstaging;

namespace {

/// All that is left of a blocking copy that moves nothing.
hpcmError_t awaitDefaultStream(const char *function) {
  return checked([] { return backend::streamSynchronize(nullptr); }, function);
}

void *allocateStandIn(size_t bytes) {
  void *memory = nullptr;
  return succeedsQuietly([&] { return hpcmMalloc(&memory, bytes); }) ? memory : nullptr;
}

bool copyNow(void *to, const void *from, size_t bytes) {
  return backend::memcpy(to, from, bytes, hpcmMemcpyDefault) == hpcmSuccess &&
         backend::streamSynchronize(nullptr) == hpcmSuccess;
}

[[gnu::constructor]] void offerDevice() {
  // A failure of the wait is sticky, so the program's next call reports it.
  static const unstaging::Device device{[] { awaitDefaultStream("hpcm_unstaged"); },
                                        allocateStandIn, copyNow};
  unstaging::device = &device;
}

/// Makes a copy whose ends may be marked, with a `copy` for each place that holds its bytes.
template <class Plain>
hpcmError_t unstaged(void *to, const void *from, size_t bytes, hpcmMemcpyKind kind,
                     bool &usedStandIn, Plain copy) {
  void *const target = unstaging::withoutMark(to);
  const auto *source = static_cast<const std::byte *>(unstaging::withoutMark(from));
  if ((target == to && source == from) || bytes == 0 || !to || !from)
    return copy(target, source, bytes, kind);
  auto *place =
      static_cast<std::byte *>(target == to ? to : standIns().placeToWrite(target, bytes));
  using Piece = hpcm::optimize::StandIns::Piece;
  for (const Piece &piece :
       source == from ? std::vector{Piece{0, bytes, source}} : standIns().piecesOf(source, bytes)) {
    const bool isAsWritten = place == target && piece.place == source + piece.offset;
    usedStandIn |= !isAsWritten;
    if (const hpcmError_t error = copy(place + piece.offset, piece.place, piece.bytes,
                                       isAsWritten ? kind : hpcmMemcpyDefault))
      return error;
  }
  if (target != to)
    standIns().written(place, bytes);
  return hpcmSuccess;
}

template <class Plain, class Skipped>
hpcmError_t hoisted(Copy copy, Plain plain, Skipped skipped) {
  Copy *last = hpcm::optimize::lastCopyOfLine(copy.to);
  if (!last || backend::getDevice(&copy.device) != hpcmSuccess)
    return plain();
  if (*last == copy)
    return skipped();
  const hpcmError_t error = plain();
  *last = error == hpcmSuccess ? copy : Copy();
  return error;
}

} // namespace

hpcmError_t hpcmMemcpy_hoisted(void *to, const void *from, size_t bytes, hpcmMemcpyKind kind) {
  return hoisted(
      {to, from, bytes, 0, kind}, [&] { return hpcmMemcpy(to, from, bytes, kind); },
      [] { return awaitDefaultStream("hpcmMemcpy_hoisted"); });
}

hpcmError_t hpcmMemcpyAsync_hoisted(void *to, const void *from, size_t bytes, hpcmMemcpyKind kind,
                                    hpcmStream_t stream) {
  return hoisted(
      {to, from, bytes, 0, kind, stream},
      [&] { return hpcmMemcpyAsync(to, from, bytes, kind, stream); },
      [] { return checked([] { return hpcmSuccess; }, "hpcmMemcpyAsync_hoisted"); });
}

hpcmError_t hpcmMemcpyToSymbol_hoisted(const void *symbol, const void *from, size_t bytes,
                                       size_t offset, hpcmMemcpyKind kind) {
  return hoisted(
      {symbol, from, bytes, offset, kind},
      [&] { return hpcmMemcpyToSymbol(symbol, from, bytes, offset, kind); },
      [] { return awaitDefaultStream("hpcmMemcpyToSymbol_hoisted"); });
}

hpcmError_t hpcmMemcpy_unstaged(void *to, const void *from, size_t bytes, hpcmMemcpyKind kind) {
  if (to == from && kind == hpcmMemcpyDeviceToHost && unstaging::isOn())
    return awaitDefaultStream(__func__);
  bool usedStandIn = false;
  const hpcmError_t error = unstaged(to, from, bytes, kind, usedStandIn,
                                     [](auto... arguments) { return hpcmMemcpy(arguments...); });
  // A copy within the device does not block.
  return error == hpcmSuccess && usedStandIn ? awaitDefaultStream(__func__) : error;
}

hpcmError_t hpcmMemcpyAsync_unstaged(void *to, const void *from, size_t bytes, hpcmMemcpyKind kind,
                                     hpcmStream_t stream) {
  bool usedStandIn = false;
  const hpcmError_t error = unstaged(to, from, bytes, kind, usedStandIn, [&](auto... arguments) {
    return hpcmMemcpyAsync(arguments..., stream);
  });
  // With ordinary host memory, the copy is done with it when it returns.
  if (error != hpcmSuccess || !usedStandIn ||
      (findAllocation(unstaging::withoutMark(to)) && findAllocation(unstaging::withoutMark(from))))
    return error;
  return checked([&] { return backend::streamSynchronize(stream); });
}
