// Communication outside MPI_Init and MPI_Finalize: misplaced-call, missing-finalize.
#include "Watchers.h"

namespace hpcm::simulation {
namespace {

class MisplacedCall : public Watcher {
public:
  using Watcher::Watcher;

  void onUnseen(unsigned activities) override { isUnsure |= (activities & startsOrEndsMpi) != 0; }

  void onCall(const Call &call) override {
    const llvm::StringRef op = call.function->op;
    // The program may act on the answers, which are not simulated.
    isUnsure |= op == "initialized" || op == "finalized";
    if (op == "init" || op == "init_thread")
      start = Stage{call.site, rank.guards.current(), rank.guards.now()};
    if (op == "finalize")
      ends.push_back({call.site, rank.guards.current(), rank.guards.now()});
    if (isUnsure || !call.function->isMessaging || !call.find(api::Role::Comm))
      return;
    if (!start && rank.isWholeProgram() && (rank.program.activities & startsOrEndsMpi) &&
        rank.guards.current()->isCertain())
      rank.report({"misplaced-call", call.site,
                   (call.function->legacy + " is called before MPI_Init").str()});
    for (const Stage &end : ends)
      if (rank.guards.holds(end.guard) == Truth::Yes && !rank.guards.isGuardedSince(end.time))
        rank.report({"misplaced-call",
                     call.site,
                     (call.function->legacy + " is called after MPI_Finalize").str(),
                     {noteAt(end.site, "MPI_Finalize is called here")}});
  }

  void onExit() override {
    if (start && start->guard->isCertain() && ends.empty() && !isUnsure)
      rank.report(
          {"missing-finalize", start->site,
           "the program ends without calling MPI_Finalize, which a launcher takes for a crash"});
  }

private:
  struct Stage {
    Site site;
    const Guard *guard;
    Time time;
  };

  std::optional<Stage> start;
  std::vector<Stage> ends;
  bool isUnsure = false;
};

} // namespace

std::unique_ptr<Watcher> watchMisplacedCall(Rank &rank) {
  return std::make_unique<MisplacedCall>(rank);
}

} // namespace hpcm::simulation
