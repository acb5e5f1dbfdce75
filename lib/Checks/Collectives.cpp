// Compares the collective calls of each two ranks: collective-divergence, collective-mismatch.
#include "Watchers.h"

namespace hpcm::simulation {
namespace {

using llvm::formatv;

/// What one rank does that may be a collective call on one communicator.
struct Sequence {
  Sequence(const Trace &trace, int rank, Identity communicator) : trace(trace), rank(rank) {
    for (const Event &event : trace.events) {
      if (event.kind != Event::Kind::Unseen &&
          (event.kind != Event::Kind::Collective ||
           event.communicator.value_or(communicator) != communicator))
        continue;
      if (sites.try_emplace(event.site.key, &event).second)
        firstAtEachSite.push_back(&event);
      if (event.guard->isOnWayOut())
        continue;
      positions[stepOf(event)].push_back(events.size());
      events.push_back(&event);
    }
  }

  static Identity stepOf(const Event &event) { return mix(event.site.key, event.guard->route); }

  const Trace &trace;
  int rank;
  std::vector<const Event *> events, firstAtEachSite;
  llvm::DenseMap<Identity, const Event *> sites;
  llvm::DenseMap<Identity, std::vector<size_t>> positions;
};

class Comparison {
public:
  Comparison(const Sequence &first, const Sequence &second, std::vector<Finding> &findings)
      : first(first), second(second), findings(findings) {}

  void run() {
    findUnanswered(first, second);
    findUnanswered(second, first);
    compareInOrder();
  }

private:
  /// `other` does not make the call that `own` makes here.
  void reportDivergence(const Event &event, const Sequence &own, const Sequence &other,
                        const Event *instead = nullptr) {
    // The call to blame is the outermost that the other rank does not make.
    const Site *blamed = &event.site;
    for (const Site *call = event.site.caller; call; call = call->caller)
      if (!other.trace.passed.contains(call->key))
        blamed = call;
    std::vector<Note> notes;
    for (mlir::Region *arm = blamed->op->getParentRegion(); arm && notes.empty();
         arm = arm->getParentRegion())
      if (mlir::isa<hpc::IfOp>(arm->getParentOp()) &&
          !other.trace.passed.contains(wayOf(blamed->caller, *arm)))
        notes.push_back(noteAt(
            {arm->getParentOp(), blamed->caller},
            formatv("rank {0} takes this branch, and rank {1} does not", own.rank, other.rank)));
    const size_t before = notes.size();
    for (const Site *step = &event.site; step != blamed; step = step->caller)
      notes.insert(
          notes.begin() + ptrdiff_t(before),
          noteAt(*step, (step == &event.site ? event.function->legacy.str() : calleeOf(step->op)) +
                            " is called here"));
    if (instead)
      notes.push_back(noteAt(instead->site, formatv("rank {0} calls {1} here instead", other.rank,
                                                    instead->function->legacy)));
    findings.push_back(
        {"collective-divergence", *blamed,
         formatv(
             "rank {0} calls {1}{2}, but rank {3} does not; every rank of the communicator must",
             own.rank, event.function->legacy,
             blamed == &event.site ? "" : " through " + calleeOf(blamed->op), other.rank),
         notes});
  }

  /// Finds calls that the other rank never comes to, and has nothing to answer with.
  void findUnanswered(const Sequence &own, const Sequence &other) {
    llvm::DenseSet<const api::Name *> answers;
    for (const Event &event : other.trace.events)
      if (other.sites.contains(event.site.key) &&
          !(event.function ? own.positions.contains(Sequence::stepOf(event))
                           : own.sites.contains(event.site.key)) &&
          event.kind != Event::Kind::Wait)
        answers.insert(event.function);
    if (answers.contains(nullptr))
      return;
    for (const Event *event : own.firstAtEachSite) {
      bool isExcused = !event->communicator || event->guard->isOnWayOut() ||
                       other.sites.contains(event->site.key) || answers.contains(event->function);
      for (const Site *call = event->site.caller; call; call = call->caller)
        isExcused |= other.sites.contains(call->key);
      for (const Guard *guard = event->guard; guard; guard = guard->parent)
        isExcused |= other.trace.failures.contains(guard->route);
      if (!isExcused)
        reportDivergence(*event, own, other);
    }
  }

  void compareArguments(const Event &a, const Event &b) {
    auto report = [&](llvm::StringRef what, const std::string &own, const std::string &other) {
      std::vector<Note> notes;
      if (a.site.key != b.site.key)
        notes.push_back(noteAt(b.site, formatv("rank {0} calls it here", second.rank)));
      findings.push_back({"collective-mismatch", a.site,
                          formatv("rank {0} gives {1} {2}{3}, but rank {4} gives it {5}",
                                  first.rank, a.function->legacy, what, own, second.rank, other),
                          notes});
    };
    if (a.root && b.root && a.root != b.root)
      report("the root ", std::to_string(*a.root), std::to_string(*b.root));
    else if (a.reduction && b.reduction && a.reduction != b.reduction)
      report("", a.reduction->legacy.str(), b.reduction->legacy.str());
    else if (differ(a.signature, b.signature))
      report("", describe(a.signature), describe(b.signature));
  }

  /// Moves on to the next call that both make in the same way. False if there is none.
  bool realign() {
    for (; own < first.events.size(); ++own) {
      auto places = second.positions.find(Sequence::stepOf(*first.events[own]));
      if (places == second.positions.end())
        continue;
      if (auto next = llvm::lower_bound(places->second, other); next != places->second.end()) {
        other = *next;
        return true;
      }
    }
    return false;
  }

  /// The two have called the same functions up to here, though in the last `apart` calls from
  /// different places. The fault is the first call that the other rank does not make from its
  /// place.
  void blame(size_t apart) {
    const Event *a = own - apart < first.events.size() ? first.events[own - apart] : nullptr;
    const Event *b = other - apart < second.events.size() ? second.events[other - apart] : nullptr;
    const bool isOwnExtra =
        a && b && !second.sites.contains(a->site.key) && first.sites.contains(b->site.key);
    const bool isOthersExtra =
        a && b && !first.sites.contains(b->site.key) && second.sites.contains(a->site.key);
    if (isOwnExtra || isOthersExtra)
      return isOwnExtra ? reportDivergence(*a, first, second) : reportDivergence(*b, second, first);
    if (apart)
      return blame(0);
    // One of them goes round a loop once more.
    if (!a || (b && other && second.events[other - 1]->site.key == b->site.key))
      reportDivergence(*b, second, first, a);
    else
      reportDivergence(*a, first, second, b);
  }

  void compareInOrder() {
    size_t apart = 0;
    bool hasRealigned = false;
    while (own < first.events.size() && other < second.events.size()) {
      const Event &a = *first.events[own], &b = *second.events[other];
      const bool areTogether = a.communicator && b.communicator &&
                               (a.guard->identity == b.guard->identity ||
                                (a.guard->isCertain() && b.guard->isCertain()));
      if (areTogether && a.function != b.function &&
          !(hasRealigned && apart == 0 && a.guard->isCertain()))
        return blame(apart);
      if (areTogether && a.function == b.function) {
        // After a stretch that cannot be compared, the two may be in different rounds of a loop.
        if (!hasRealigned || a.site.key != b.site.key ||
            first.positions.lookup(Sequence::stepOf(a)).size() == 1)
          compareArguments(a, b);
      } else if (Sequence::stepOf(a) != Sequence::stepOf(b)) {
        if (!realign())
          return;
        hasRealigned = true;
      }
      apart = first.events[own]->site.key == second.events[other]->site.key ? 0 : apart + 1;
      ++own, ++other;
    }
    const bool isOwnLonger = own < first.events.size();
    if (hasRealigned || (!isOwnLonger && other == second.events.size()))
      return;
    const Event &extra = isOwnLonger ? *first.events[own] : *second.events[other];
    if (extra.communicator && extra.guard->isCertain() &&
        (isOwnLonger ? second : first).trace.isWhole)
      blame(apart);
  }

  const Sequence &first, &second;
  std::vector<Finding> &findings;
  /// Positions in `first` and `second`.
  size_t own = 0, other = 0;
};

} // namespace

std::vector<Finding> compareCollectives(const std::deque<Trace> &traces) {
  std::vector<Finding> findings;
  for (auto [rank, trace] : llvm::enumerate(traces)) {
    for (const auto &[communicator, members] : trace.communicators) {
      if (members.front() != int(rank))
        continue;
      const Sequence first(trace, members.front(), communicator);
      for (int member : llvm::drop_begin(members))
        Comparison(first, Sequence(traces[member], member, communicator), findings).run();
    }
  }
  return findings;
}

} // namespace hpcm::simulation
