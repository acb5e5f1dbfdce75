// Which jobs are simulated, and which of their findings count. A program may be meant for one size
// of job alone, so a finding counts only if it shows at every size that the program accepts.
#include "Watchers.h"
#include "hpcm/Checks/Checks.h"

#include "hpcm/Dialect/SourceFacts.h"

namespace hpcm::simulation {
namespace {

/// The first finds what it can, and the others are run to confirm that, or if the program refuses
/// it.
constexpr std::array usualSizes = {4, 2, 8};
constexpr int largestJob = 32;
constexpr size_t mostNamedSizes = 3;

WatcherList makeWatchers(Rank &rank) {
  WatcherList watchers;
  for (auto make : {watchArguments, watchBufferInFlight, watchBufferOverrun, watchDeviceBufferBusy,
                    watchDevicePointer, watchMisplacedCall, watchRequestLeak, watchThreadLevel,
                    watchTypeMismatch})
    watchers.push_back(make(rank));
  return watchers;
}

Diagnostic toDiagnostic(const Finding &finding) {
  Diagnostic diagnostic{placeOf(finding.site), Severity::Warning, finding.id.str(),
                        finding.message,       finding.notes,     /*isFinding=*/true};
  Place last = diagnostic.place;
  for (const Site *call = finding.site.caller; call; call = call->caller)
    if (const Place place = placeOf(*call); std::exchange(last, place) != place)
      diagnostic.notes.push_back({place, calleeOf(call->op) + " is called here"});
  return diagnostic;
}

/// What is kept of one job.
struct Verdict {
  using Key = std::pair<llvm::StringRef, Identity>;
  struct Found {
    Diagnostic diagnostic;
    bool isAboutSize;
  };

  /// The program runs at this size.
  bool isSuitable = true;
  bool hasFailed = false;
  llvm::MapVector<Key, Found> found;
  /// The keys of the API calls that ran, and of the calls that led to communication.
  llvm::DenseSet<Identity> reached;
  std::set<int> namedSizes;
};

class Checker {
public:
  explicit Checker(Program &program) : program(program) {}

  void check(Definition &entry) {
    checkAtAllSizes({&entry});
    // Much of a program is known when it runs with its defaults.
    mlir::Region &body = program.bodyOf(entry);
    if (entry.name == "main" && body.getNumArguments() >= 2 && readsArguments(body.getArgument(0)))
      checkAtAllSizes({&entry, {}, 1});
    for (Definition *function : std::exchange(followed, {}))
      checked.insert(nameOf(*function));
  }

  /// An inline function has a copy in each unit.
  bool isChecked(Definition &function) const { return checked.contains(nameOf(function)); }

  std::vector<Diagnostic> findings;

private:
  static std::pair<mlir::Attribute, mlir::Attribute> nameOf(const Definition &function) {
    return {mlir::SymbolTable::getSymbolName(function.op), function.op->getLoc()};
  }

  static bool readsArguments(mlir::BlockArgument count) {
    return llvm::any_of(count.user_begin()->getUsers(), [](mlir::Operation *user) {
      return !mlir::isa<hpc::AddressOfOp>(user) ||
             !llvm::all_of(user->getUsers(), hpc::apiFunctionOf);
    });
  }

  Verdict run(const Job &job) {
    const std::deque<Trace> traces = simulate(program, job, makeWatchers, followed);
    Verdict verdict;
    llvm::DenseMap<Identity, unsigned> runs;
    std::vector<Finding> all;
    for (const Trace &trace : traces) {
      verdict.isSuitable &= !trace.hasFailed && !trace.needsMoreRanks;
      verdict.hasFailed |= trace.hasFailed;
      verdict.namedSizes.insert(trace.namedSizes.begin(), trace.namedSizes.end());
      verdict.reached.insert_range(trace.passed);
      for (auto [site, count] : trace.runs) {
        runs[site] += count;
        verdict.reached.insert(site);
      }
      llvm::append_range(all, trace.findings);
    }
    if (verdict.isSuitable && job.size) {
      llvm::append_range(all, compareCollectives(traces));
      llvm::append_range(all, matchMessages(traces));
    }

    llvm::DenseMap<Verdict::Key, unsigned> hits;
    for (const Finding &finding : all)
      ++hits[{finding.id, finding.site.key}];
    for (const Finding &finding : all) {
      const Verdict::Key key(finding.id, finding.site.key);
      if (!verdict.found.contains(key) && (finding.certainty == Finding::Certainty::Sure ||
                                           hits[key] >= runs.lookup(finding.site.key)))
        verdict.found.insert({key, {toDiagnostic(finding), finding.isAboutSize}});
    }
    return verdict;
  }

  void checkAtAllSizes(Job job) {
    std::vector<int> sizes = {usualSizes.front()};
    std::vector<Verdict> verdicts;
    const bool hasRanks = job.entry->activities & usesMpi;
    for (size_t index = 0; hasRanks && index < sizes.size(); ++index) {
      job.size = sizes[index];
      const Verdict &verdict = verdicts.emplace_back(run(job));
      if (index == 0 && verdict.isSuitable && verdict.found.empty())
        return;
      for (int size : llvm::concat<const int>(verdict.namedSizes, usualSizes))
        if (size <= largestJob && !llvm::is_contained(sizes, size) &&
            (llvm::is_contained(usualSizes, size) ||
             sizes.size() < usualSizes.size() + mostNamedSizes))
          sizes.push_back(size);
    }
    vote(verdicts);
    if (llvm::any_of(verdicts, std::mem_fn(&Verdict::isSuitable)))
      return;
    job.size.reset();
    if (Verdict alone = run(job); !alone.hasFailed || !job.arguments)
      for (auto &[key, found] : alone.found)
        findings.push_back(std::move(found.diagnostic));
  }

  void vote(llvm::ArrayRef<Verdict> verdicts) {
    llvm::DenseSet<Verdict::Key> counted;
    for (const Verdict &verdict : verdicts) {
      for (const auto &[key, found] : verdict.found) {
        auto votes = [&](const Verdict &each) { return found.isAboutSize || each.isSuitable; };
        auto objects = [&](const Verdict &each) {
          return votes(each) && each.reached.contains(key.second) && !each.found.contains(key);
        };
        // A constant rank is one past the last in one job alone.
        const bool isRepeated =
            !found.isAboutSize || llvm::count_if(verdicts, [&](const Verdict &each) {
                                    return each.found.contains(key);
                                  }) > 1;
        if (votes(verdict) && isRepeated && llvm::none_of(verdicts, objects) &&
            counted.insert(key).second)
          findings.push_back(found.diagnostic);
      }
    }
  }

  Program &program;
  llvm::DenseSet<Definition *> followed;
  llvm::DenseSet<std::pair<mlir::Attribute, mlir::Attribute>> checked;
};

} // namespace
} // namespace hpcm::simulation

std::vector<hpcm::Diagnostic> hpcm::findBugs(simulation::Program &program) {
  using namespace simulation;
  Checker checker(program);
  // Callers come first, since they know more of a function's arguments than it does itself.
  auto orderOf = [](const Definition *function) {
    return function->name == "main" ? 0 : function->isCalled ? 2 : 1;
  };
  for (int order : {0, 1, 2})
    for (Definition *function : program.functions)
      if (orderOf(function) == order && (function->activities & usesApi) &&
          !function->op->hasAttr(hpc::systemAttribute) &&
          (order == 0 || !checker.isChecked(*function)))
        checker.check(*function);
  llvm::append_range(checker.findings, findDivergentBarriers(program));
  return checker.findings;
}
