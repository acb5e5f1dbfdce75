// Puts into words what the threads of a stalled rank are waiting for.
#ifndef HPCM_COMM_STALL_REPORT_H
#define HPCM_COMM_STALL_REPORT_H

#include "bootstrap/stall.h"
#include "comm/call.h"
#include "comm/operation.h"

#include <map>

namespace hpcm::comm {

struct Sleeper {
  Sleeper(Call call, const Operation *awaited) : call(call), awaited(awaited) {}

  Call call;
  /// Null if the wait is for something else than one operation.
  const Operation *awaited;
};

using Sleepers = std::map<int, Sleeper>;

/// Fills in the texts.
bootstrap::Stall describeStall(const Sleepers &sleepers);

} // namespace hpcm::comm

#endif
