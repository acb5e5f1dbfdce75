#include "comm/in_flight.h"

#include "comm/io/file.h"
#include "comm/one_sided/window.h"
#include "comm/process.h"

#include <algorithm>

namespace hpcm::comm {
namespace {

/// The finalizer of SplitMix64.
std::uint64_t mix(std::uint64_t value) {
  value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
  value = (value ^ value >> 27) * 0x94d049bb133111eb;
  return value ^ value >> 31;
}

std::uint64_t pair(std::uint32_t high, std::uint32_t low) {
  return std::uint64_t{high} << 32 | low;
}

std::uint64_t hashOf(int sender, int receiver, std::uint32_t context, int tag) {
  return mix(pair(sender + 1, receiver) * 0x9e3779b97f4a7c15 + pair(context, tag));
}

std::string uncompleted(const Request &request) {
  return std::string("has not completed a request") +
         (request.site ? std::string(" from ") + request.site : "");
}

std::string unfinishedInWindows() {
  for (const Ref<Window> &window : windows.all()) {
    if (!window)
      continue;
    if (window->flavor == HPCM_WIN_FLAVOR_SHARED && window->comm->size() > 1)
      return "has a shared window, which other ranks may change at any time";
    if (window->isInUse())
      return "has an open epoch on a window";
  }
  return "";
}

/// A window's server always has a receive posted.
bool isOfWindow(const Receive &receive) {
  const auto isServing = [&](const Ref<Window> &window) {
    return window &&
           receive.pattern.context == window->comm->context(window->comm->rank, Channel::Program);
  };
  return std::ranges::any_of(windows.all(), isServing) ||
         std::ranges::any_of(files.all(), [&](const Ref<File> &file) {
           return file && isServing(file->ownWindow());
         });
}

std::string unfinishedWork() {
  for (const Ref<Request> &request : requests.all())
    if (request && request->operation() && request != requests.find(alreadySent))
      return uncompleted(*request);
  // The receiver may have taken a buffered send, and this rank not have looked since.
  if (!Send::offered().empty())
    progress();
  if (const Request *request = pendingAbandoned())
    return uncompleted(*request);
  if (!Send::offered().empty())
    return "has a send pending from " + Send::offered().begin()->origin.text();
  if (const Receive *receive = process().mailbox.findPosted(std::not_fn(isOfWindow)))
    return "has a receive pending from " + receive->origin.text();
  if (process().inFlight.probed != 0)
    return "has not received a message that a matching probe took";
  return unfinishedInWindows();
}

} // namespace

void InFlight::sent(int receiver, std::uint32_t context, int tag, const Call &origin) {
  const std::uint64_t hash = hashOf(process().rank(), receiver, context, tag);
  Tally &tally = tallies[hash % tallies.size()];
  tally = {tally.balance + hash, hash, origin.function, origin.site};
}

void InFlight::taken(const transport::Header &header) {
  const std::uint64_t hash = hashOf(header.sender, process().rank(), header.context, header.tag);
  tallies[hash % tallies.size()].balance -= hash;
}

Traffic InFlight::traffic() {
  const RuntimeLock lock;
  std::string unfinished = unfinishedWork();
  return {tallies, std::move(unfinished)};
}

void InFlight::waitUntil(const char *name, const std::function<bool(int)> &hasEnded) {
  const RuntimeLock lock;
  const CallScope scope(name);
  hpcm_call_site = nullptr;
  Patience patience;
  for (bool moved = true; !hasEnded(moved ? 0 : 1);) {
    moved = progress();
    if (moved)
      patience.reset();
    else
      patience.idleElsewhere();
  }
}

} // namespace hpcm::comm
