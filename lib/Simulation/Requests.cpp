#include "hpcm/Simulation/Messaging.h"

namespace hpcm::simulation {
namespace {

/// Checks go through the open requests at every access, so the oldest are given up.
constexpr size_t mostOpen = 64;

/// Whether the handle at `holder` is among the `count` at `first`.
Truth isAmong(const Value &holder, const Value &first, const Value &count) {
  if (holder.object != first.object) {
    // An element whose index is not known may be any other, and so may its fields.
    const bool mayAlias = (first.object->isSymbolic &&
                           (holder.object->isExposed || holder.object->name == first.object->name));
    return mayAlias ? Truth::Maybe : Truth::No;
  }
  if (holder.isSameAs(first) && count.isInteger() && count.number > 0)
    return Truth::Yes;
  if (!holder.hasIndex || !first.hasIndex)
    return Truth::Maybe;
  if (holder.number < first.number)
    return Truth::No;
  if (!count.isInteger())
    return Truth::Maybe;
  return holder.number < first.number + count.number ? Truth::Yes : Truth::No;
}

} // namespace

bool Requests::isPending(const Request &request) const {
  return guards.holds(request.guard) != Truth::No &&
         llvm::all_of(request.completions,
                      [&](const Guard *each) { return guards.holds(each) == Truth::No; });
}

void Requests::start(Request request) {
  // The handle that was there is lost, or is somewhere else.
  for (Request &earlier : open)
    if (earlier.holder.isSameAs(request.holder) && !earlier.isCopied)
      earlier.completions.push_back(guards.current());
  dropCompleted();
  if (open.size() == mostOpen)
    open.erase(open.begin());
  open.push_back(std::move(request));
}

void Requests::dropCompleted() {
  std::erase_if(open, [&](const Request &request) {
    constexpr size_t mostCompletions = 4;
    return request.completions.size() > mostCompletions ||
           llvm::any_of(request.completions, [&](const Guard *each) {
             return each->isOpen && each->opened <= request.guard->opened;
           });
  });
}

void Requests::complete(const Site &site, const Value &holders, const Value &count,
                        bool waitsForAll, bool cancels) {
  for (Request &request : open) {
    const Truth isMeant = isAmong(request.holder, holders, count);
    if ((isMeant == Truth::No && !request.isCopied) || guards.holds(request.guard) == Truth::No)
      continue;
    if (cancels && request.event)
      trace.events[*request.event].isDoubtful = true;
    if (waitsForAll && isMeant == Truth::Yes && !request.isCopied && request.event)
      trace.events.push_back({.kind = Event::Kind::Wait,
                              .site = site,
                              .guard = guards.current(),
                              .started = *request.event});
    request.completions.push_back(guards.current());
  }
  dropCompleted();
}

void Requests::completeAny(Time startedSince) {
  for (Request &request : open) {
    if (request.started < startedSince)
      continue;
    // It may be cancelled there too.
    if (request.event)
      trace.events[*request.event].isDoubtful = true;
    request.completions.push_back(guards.current());
  }
  dropCompleted();
}

void Requests::noteCopy(const Object &object, bool onlyIfExposed) {
  for (Request &request : open)
    request.isCopied |=
        request.holder.object->isWithin(object) && (!onlyIfExposed || object.isExposed);
}

} // namespace hpcm::simulation
