#include "Interpreter.h"

namespace hpcm::simulation {
namespace {

/// A communicator is known by the call that made it, so one that ranks make in different calls
/// has several identities.
void forgetUnsharedCommunicators(std::deque<Trace> &traces) {
  std::set<Identity> unshared;
  for (const Trace &trace : traces)
    for (const auto &[identity, members] : trace.communicators)
      if (llvm::any_of(members,
                       [&](int each) { return !traces[each].communicators.contains(identity); }))
        unshared.insert(identity);
  for (Trace &trace : traces) {
    std::erase_if(trace.communicators,
                  [&](const auto &each) { return unshared.contains(each.first); });
    for (Event &event : trace.events)
      if (event.communicator && unshared.contains(*event.communicator))
        event.communicator.reset();
  }
}

} // namespace

Rank::Rank(Program &program, const Job &job, int number, Trace &trace)
    : program(program), job(job), number(number), trace(trace), guards(trace.guards),
      memory(guards, program.context, mix("rank", number)), requests(guards, trace) {}

bool Rank::isWholeProgram() const { return job.entry->name == "main" && job.entry->scope.empty(); }

Finding::Certainty Rank::trust(std::initializer_list<Value> values) const {
  const Time born = std::ranges::min(values, {}, &Value::born).born;
  if (!guards.isGuardedSince(born))
    return Finding::Certainty::Sure;
  return born >= entered || !guards.hasBranchedSince(born) ? Finding::Certainty::IfAlways
                                                           : Finding::Certainty::None;
}

void Rank::report(Finding finding) {
  constexpr size_t most = 2000;
  if (finding.certainty != Finding::Certainty::None && trace.findings.size() < most)
    trace.findings.push_back(std::move(finding));
}

std::deque<Trace> simulate(Program &program, const Job &job,
                           llvm::function_ref<WatcherList(Rank &)> makeWatchers,
                           llvm::DenseSet<Definition *> &followed) {
  constexpr int deepestSplit = 3;
  std::deque<Trace> traces;
  Splits splits;
  for (int round = 0;
       round == 0 || (std::exchange(splits.isWorthRepeating, false) && round <= deepestSplit);
       ++round) {
    traces.clear();
    for (int number = 0; number < job.size.value_or(1); ++number) {
      Rank rank(program, job, number, traces.emplace_back());
      const WatcherList watchers = makeWatchers(rank);
      Interpreter(rank, watchers, splits, followed).run();
    }
  }
  forgetUnsharedCommunicators(traces);
  return traces;
}

} // namespace hpcm::simulation
