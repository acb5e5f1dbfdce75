#include "comm/stall_report.h"

#include "comm/process.h"
#include "comm/transfer.h"

#include <string_view>

namespace hpcm::comm {
namespace {

using transport::Kind;

/// As opposed to the runtime, which keeps receives of its own posted.
bool startsRequests(std::string_view function) {
  return function == "HPCM_Irecv" || function.starts_with("HPCM_Start") ||
         (function.starts_with("HPCM_I") && function.ends_with("send"));
}

/// A wait on requests does not say which, so any operation that the program left pending counts.
template <class Transfer>
bool mayAwait(const Sleeper &sleeper, const Transfer &transfer) {
  const bool onRequests = std::string_view(sleeper.call.function).starts_with("HPCM_Wait");
  if (transfer.channel != Channel::Program)
    return onRequests || transfer.origin == sleeper.call;
  return sleeper.awaited == &transfer || (onRequests && startsRequests(transfer.origin.function));
}

template <class Transfer>
std::string tagAndOrigin(const Sleeper &sleeper, const Transfer &transfer, int tag) {
  if (transfer.channel != Channel::Program)
    return "";
  const std::string text =
      tag == HPCM_ANY_TAG ? " with any tag" : " with tag " + std::to_string(tag);
  return transfer.origin == sleeper.call ? text : text + " (" + transfer.origin.text() + ")";
}

std::string describe(const Sleeper &sleeper, const Receive &receive) {
  const int sender = receive.pattern.sender;
  return "a message from " +
         (sender == HPCM_ANY_SOURCE ? "any rank" : "rank " + std::to_string(sender)) +
         tagAndOrigin(sleeper, receive, receive.pattern.tag);
}

std::string describe(const Sleeper &sleeper, const Send &send) {
  return "rank " + std::to_string(send.receiver) + " to receive " + std::to_string(send.size) +
         " bytes" + tagAndOrigin(sleeper, send, send.header.tag) +
         (send.header.kind == Kind::Long ? ", which HPCM_BUFFER_LIMIT leaves no room to buffer"
                                         : "");
}

void add(const Sleeper &sleeper, bootstrap::Stall &stall) {
  constexpr int mostNamed = 3;
  int found = 0;
  const auto name = [&](const auto &transfer) {
    if (++found <= mostNamed)
      stall.description += (found == 1 ? " for " : ", and for ") + describe(sleeper, transfer);
  };
  stall.description += (stall.description.empty() ? "waits in " : "; another thread waits in ") +
                       sleeper.call.text();
  process().mailbox.findPosted([&](const Receive &receive) {
    if (mayAwait(sleeper, receive))
      name(receive);
    return found > mostNamed;
  });
  for (const Send &send : Send::offered()) {
    if (!mayAwait(sleeper, send))
      continue;
    name(send);
    if (send.header.kind != Kind::Synchronous && stall.sendingCall.empty())
      stall.sendingCall = sleeper.call.text();
    if (found > mostNamed && !stall.sendingCall.empty())
      break;
  }
  if (found > mostNamed)
    stall.description += ", and for more";
}

} // namespace

bootstrap::Stall describeStall(const Sleepers &sleepers) {
  bootstrap::Stall stall;
  for (const auto &[thread, sleeper] : sleepers)
    add(sleeper, stall);
  return stall;
}

} // namespace hpcm::comm
