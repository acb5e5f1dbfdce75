// The copies of optimized code, which leave out what hpcm/optimize.h says that they may.
#include "device/shared/errors.h"
#include "optimize/hoisting.h"
#include "optimize/unstaging.h"

using namespace hpcm::device;
using hpcm::optimize::Copy;
namespace unstaging = hpcm::optimize::unstaging;

namespace {

/// All that is left of a blocking copy that moves nothing.
hpcmError_t awaitDefaultStream(const char *function) {
  return checked([] { return backend::streamSynchronize(nullptr); }, function);
}

// A failure here is sticky, so the program's next call reports it.
[[gnu::constructor]] void offerWaiting() {
  unstaging::awaitDefaultStream = [] { awaitDefaultStream("hpcm_unstaged"); };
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
  if (!unstaging::isOn())
    return hpcmMemcpy(to, from, bytes, kind);
  if (kind == hpcmMemcpyDeviceToHost)
    return unstaging::skipsCopyToHost(to, bytes) ? awaitDefaultStream(__func__)
                                                 : hpcmMemcpy(to, from, bytes, kind);
  // With hpcmMemcpyDefault, a copy to the host finds that nothing has arrived, and so is made.
  const auto [arrived, writesBack] = unstaging::planCopyToDevice(to, from, bytes);
  if (writesBack && arrived != 0)
    if (const hpcmError_t error =
            hpcmMemcpy(const_cast<void *>(from), to, arrived, hpcmMemcpyDeviceToHost))
      return error;
  if (arrived == bytes)
    return awaitDefaultStream(__func__);
  return hpcmMemcpy(static_cast<char *>(to) + arrived, static_cast<const char *>(from) + arrived,
                    bytes - arrived, kind);
}
