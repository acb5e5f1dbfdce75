#include "Watchers.h"

namespace hpcm::simulation {
namespace {

class RequestLeak : public Watcher {
public:
  using Watcher::Watcher;

  void onStart(const Request &next) override {
    for (const Request &request : rank.requests.pending())
      if (request.holder.isSameAs(next.holder) && !request.isCopied && isStarted(request))
        report(request, "is overwritten before anything waits for it",
               {noteAt(next.call.site, "it is overwritten here")});
  }

  void onReturn(Time entered) override {
    for (const Request &request : rank.requests.pending()) {
      const Object &variable = request.holder.object->root();
      if (!request.isCopied && variable.space == Object::Space::Automatic &&
          variable.created > entered && !variable.name.empty())
        report(request, "goes out of scope before anything waits for it", originOf(variable));
    }
  }

  void onCall(const Call &call) override {
    if (call.function->op != "finalize")
      return;
    // A program that stops early, on an error, need not tidy up.
    for (const Request &request : rank.requests.pending())
      if (!rank.guards.isGuardedSince(request.started))
        report(request, "is never waited for, tested or freed",
               {noteAt(call.site, "it is still open here")});
  }

private:
  bool isStarted(const Request &request) const {
    return rank.guards.holds(request.guard) == Truth::Yes ||
           !rank.guards.isGuardedSince(request.started);
  }

  void report(const Request &request, llvm::StringRef fate, std::vector<Note> notes) {
    const Call &call = request.call;
    const bool hasNoPeer = !call.buffers.empty() && call.buffers[0].peer &&
                           call.buffers[0].peer->isNamed("MPI_PROC_NULL");
    if (!hasNoPeer)
      rank.report(
          {"request-leak", call.site,
           llvm::formatv("the request of {0} {1}, so the operation may never complete",
                         call.function->isPersistent ? "MPI_Start" : call.function->legacy, fate),
           std::move(notes)});
  }
};

} // namespace

std::unique_ptr<Watcher> watchRequestLeak(Rank &rank) {
  return std::make_unique<RequestLeak>(rank);
}

} // namespace hpcm::simulation
