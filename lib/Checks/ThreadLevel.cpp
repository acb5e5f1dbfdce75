#include "Watchers.h"

#include "hpcm/Dialect/SourceFacts.h"

namespace hpcm::simulation {
namespace {

/// The values of the constants, in every MPI.
enum Level : int64_t { single, funneled, serialized, multiple };
constexpr std::array levelNames = {"MPI_THREAD_SINGLE", "MPI_THREAD_FUNNELED",
                                   "MPI_THREAD_SERIALIZED", "MPI_THREAD_MULTIPLE"};

llvm::StringRef constructOf(const ThreadRegion &region) {
  return mlir::cast<hpc::OpaqueOp>(region.directive).getConstruct();
}

class ThreadLevel : public Watcher {
public:
  using Watcher::Watcher;

  void onCall(const Call &call) override {
    const llvm::StringRef op = call.function->op;
    if (op == "init" || op == "init_thread") {
      isExplicit = op == "init_thread";
      const std::optional<int64_t> level = isExplicit ? call.arguments[2].known() : single;
      // Of two calls under different conditions, it is not known which was made.
      requested = start.op || level < single || level > multiple ? std::nullopt : level;
      start = call.site;
    }
    const bool communicates = call.function->isCollective || call.find(api::Role::Tag) ||
                              call.find(api::Role::Request) || call.find(api::Role::Requests);
    auto team = llvm::find_if(rank.threadRegions, [](const ThreadRegion &each) {
      return constructOf(each).contains("Parallel") &&
             !each.directive->hasAttr(hpc::maybeSerialAttribute);
    });
    if (!requested || !communicates || team == rank.threadRegions.end())
      return;
    const Level needed = levelNeededIn({&*team, size_t(rank.threadRegions.end() - team)});
    // The level of `MPI_Init` is the library's choice, and any lets the main thread call.
    if (needed <= *requested || (needed == funneled && !isExplicit))
      return;
    rank.report({"thread-level",
                 call.site,
                 llvm::formatv("{0} is called in an OpenMP parallel region in a way that needs "
                               "{1}, but the program {2}",
                               call.function->legacy, levelNames[needed],
                               isExplicit ? std::string("asks for ") + levelNames[*requested]
                                          : "calls MPI_Init, which asks for no threads"),
                 {{hpc::placeOf(team->directive->getLoc()), "the region starts here"},
                  noteAt(start, "MPI is initialized here")}});
  }

private:
  /// The lowest that is certain to be needed.
  Level levelNeededIn(llvm::ArrayRef<ThreadRegion> regions) const {
    auto isIn = [&](std::initializer_list<llvm::StringRef> parts) {
      return llvm::any_of(regions, [&](const ThreadRegion &region) {
        return llvm::any_of(
            parts, [&](llvm::StringRef part) { return constructOf(region).contains(part); });
      });
    };
    auto isThread = [&](int64_t number) {
      return rank.guards.decide(
          conditionOf(compute(rank.threadNumber(), "==", Value::integer(number, 0),
                              mlir::IndexType::get(&rank.program.context))));
    };
    if (isThread(0) == false || isThread(1) == true)
      return serialized;
    if (isIn({"Master", "Masked"}) || rank.guards.hasBranchedSince(regions.front().entered))
      return isIn({"Task"}) && isIn({"Master", "Masked"}) ? serialized : funneled;
    return rank.locksHeld || isIn({"Single", "Critical", "Ordered", "Section", "Task"}) ? serialized
                                                                                        : multiple;
  }

  std::optional<int64_t> requested;
  bool isExplicit = false;
  Site start;
};

} // namespace

std::unique_ptr<Watcher> watchThreadLevel(Rank &rank) {
  return std::make_unique<ThreadLevel>(rank);
}

} // namespace hpcm::simulation
