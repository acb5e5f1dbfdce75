#include "Overlap.h"
#include "Watchers.h"

namespace hpcm::simulation {
namespace {

class BufferInFlight : public Watcher {
public:
  using Watcher::Watcher;

  void onAccess(const Access &access) override {
    if (auto found = contested.find(access.address.object); found != contested.end()) {
      if (!access.isWrite)
        rank.report(found->second);
      contested.erase(found);
    }
    check({access.address, access.bytes ? std::optional(access.bytes) : std::nullopt},
          access.isWrite, access.site, "", true);
  }

  void onCall(const Call &call) override {
    if (call.function->isPersistent || !call.function->isMessaging)
      return;
    for (const Buffer &buffer : call.buffers)
      if (const std::optional<Stretch> stretch = stretchOf(buffer))
        check(*stretch, buffer.isWritten, call.site, " by " + call.function->legacy.str(),
              isCertain(buffer));
  }

private:
  /// A message may be empty, or for no one, in just the case in which the program uses its place.
  static bool isCertain(const Buffer &buffer) {
    return buffer.count.isInteger() && (!buffer.peer || buffer.peer->isInteger());
  }

  void check(const Stretch &used, bool isWrite, const Site &site, const std::string &by,
             bool isUseCertain) {
    for (const Request &request : rank.requests.pending()) {
      // Closing a window's epoch completes these too.
      if (request.call.buffers.empty() ||
          (!request.call.function->isCollective && !request.call.buffers[0].peer))
        continue;
      const bool isStarted = rank.guards.holds(request.guard) == Truth::Yes ||
                             !rank.guards.isGuardedSince(request.started);
      for (const Buffer &buffer : request.call.buffers) {
        const std::optional<Stretch> own = stretchOf(buffer);
        if (!own || !isStarted || (!isWrite && !buffer.isWritten) || !overlap(*own, used))
          continue;
        if (!isCertain(buffer) && (!isUseCertain || rank.guards.hasBranchedSince(request.started)))
          continue;
        if (!isUseCertain && !own->address.isSameAs(used.address))
          continue;
        const char *verb = isWrite ? "written" : "read";
        Finding finding{
            "buffer-in-flight",
            request.call.site,
            llvm::formatv("{0} is {1}{2} before this {3} is complete; wait for its request first",
                          describe(*buffer.address.object), verb, by,
                          request.call.function->isPersistent ? "operation"
                                                              : request.call.function->legacy),
            {noteAt(site, llvm::formatv("it is {0} here", verb))}};
        // Benchmarks receive many messages into one place, and never look at it.
        if (!by.empty() && isWrite && buffer.isWritten && buffer.peer &&
            own->address.isSameAs(used.address)) {
          used.address.object->isWatched = true;
          contested.try_emplace(used.address.object, std::move(finding));
        } else {
          rank.report(std::move(finding));
        }
      }
    }
  }

  /// What to report if the program reads these.
  llvm::DenseMap<const Object *, Finding> contested;
};

} // namespace

std::unique_ptr<Watcher> watchBufferInFlight(Rank &rank) {
  return std::make_unique<BufferInFlight>(rank);
}

} // namespace hpcm::simulation
