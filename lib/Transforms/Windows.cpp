// A window opens at a blocking call and takes in the statements after it, up to the first that
// needs its data. Then calls from further down are pulled up into it, and its first calls are moved
// up over work that they do not need. No message ever passes another.
#include "Windows.h"

#include "hpcm/Dialect/SourceFacts.h"

using namespace mlir;

namespace hpcm::transforms {
namespace {

/// A call that does more is a whole stage of the program, and its own statements are reported.
constexpr size_t mostEventsOfNearMiss = 300;

Events blockingCallsIn(const Events &events) {
  Events calls;
  llvm::copy_if(events, std::back_inserter(calls), [](const Event *each) {
    return each->kind == Event::call && hpc::apiFunctionOf(each->op)->isDeferrable;
  });
  return calls;
}

bool hasHalves(const Window &window) {
  return llvm::any_of(window.members, [](const Member &each) { return each.halves.call; });
}

/// Whether the text of the statement at `from` may be copied to the gap before the one at `to`.
bool reaches(ArrayRef<const Statement *> block, size_t from, size_t to) {
  auto reach = block[from]->anchor->getAttrOfType<DenseI32ArrayAttr>(hpc::reachAttribute);
  if (!reach)
    return false;
  for (size_t index = std::min(from, to) + (from < to); index < std::max(from + 1, to); ++index)
    if (!hpc::spanOf(block[index]->anchor) ||
        block[index]->anchor->hasAttr(hpc::afterDirectiveAttribute))
      if (index != from || to < from)
        return false;
  return to <= from ? int32_t(hpc::spanOf(block[to]->anchor).getBegin()) >= reach[0]
                    : int32_t(hpc::spanOf(block[to - 1]->anchor).getEnd()) <= reach[1];
}

std::string outOfReach(const Statement &statement) {
  return "the statement at " + lineOf(statement.anchor) +
         " would have to pass an #if, or a declaration of one of its names";
}

} // namespace

std::optional<Window> WindowFinder::next() {
  for (; position < block.size(); ++position) {
    const size_t first = position;
    if (blockingCallsIn(eventsAt(first)).empty() || !hpc::spanOf(block[first]->anchor))
      continue;
    Window window{
        .members = {}, .end = first, .flight = Flight(rules, trace, block.front()->since)};
    Events late;
    Refusal obstacle;
    // It ends after the last statement that it gains from, unless it can pull more in.
    Window useful = window;
    for (; window.end < block.size() && !(obstacle = extend(window, window.end, late));
         ++window.end) {
      if (traitsOf(eventsAt(window.end)) & (communicates | takesLong)) {
        useful = window;
        ++useful.end;
      }
    }
    const size_t stop = window.end, count = window.members.size();
    const Refusal unpulled = pullIn(window, late);
    if (window.members.size() == count && !enterBranch(window))
      window = std::move(useful);
    if (window.members.size() == 1 && window.members.front().form == Member::finishesLate &&
        window.flight.overlapping.empty() && !window.flight.hidesWork) {
      // Its only hope is to start earlier.
      window = {.members = {}, .end = first, .flight = Flight(rules, trace, block.front()->since)};
      std::ignore = deferInHalves(window, first, Member::startsEarly, {});
    }
    startEarlier(window);
    if (window.members.empty() || (window.flight.overlapping.empty() && !window.flight.hidesWork)) {
      if (const Refusal &reason = count == 0 && unpulled ? unpulled : obstacle)
        noteNearMiss(first, stop, *reason);
      continue;
    }
    // That the data is needed at last is no news.
    if (obstacle && (unpulled || StringRef(*obstacle).contains(" may ")))
      noteNearMiss(window.members.back().index, std::max(stop, window.members.back().index + 1),
                   unpulled ? *unpulled : *obstacle);
    floor = position = std::max(window.end, window.members.back().index + 1);
    return window;
  }
  return std::nullopt;
}

/// `late` holds the second halves that have been put off, which the statement must not depend on.
Refusal WindowFinder::extend(Window &window, size_t index, Events &late) {
  const Statement &statement = *block[index];
  const Events events = eventsAt(index);
  if (!hpc::spanOf(statement.anchor))
    return "a label, or an #if within a statement, is at " + lineOf(statement.anchor);
  for (const Member &member : window.members)
    if (member.form == Member::finishesLate && !reaches(block, member.index, index + 1))
      return outOfReach(*block[member.index]);
  Refusal refusal;
  if (!blockingCallsIn(events).empty()) {
    if (refusal = defer(window, {Member::inPlace, index, events}, late); !refusal)
      return refusal;
    if (llvm::any_of(blockingCallsIn(events),
                     [&](const Event *each) { return each->frame != statement.frame; })) {
      if (refusal = deferInHalves(window, index, Member::finishesLate, late); !refusal) {
        llvm::append_range(late, window.members.back().halves.second);
        return refusal;
      }
    }
    if (window.members.empty() || hasHalves(window))
      return refusal;
    // To be pulled in is better than to block.
    if (Window trial = window; !deferInHalves(trial, index, Member::startsEarly, late))
      return refusal;
  }
  Flight flight = window.flight;
  Refusal passing = flight.add(events, statement, /*defers=*/false);
  passing = passing ? passing : findDependence(trace, late, events, block.front()->since);
  if (passing)
    return refusal ? refusal : passing;
  window.flight = std::move(flight);
  if (!blockingCallsIn(events).empty())
    window.blocking.push_back(index);
  return std::nullopt;
}

Refusal WindowFinder::defer(Window &window, Member member, const Events &passed) {
  const Statement &statement = *block[member.index];
  Flight flight = window.flight;
  Refusal refusal = flight.add(member.first, statement, /*defers=*/true);
  refusal =
      refusal ? refusal : flight.checkLifetimes(member.first, statement, member.halves.frames);
  refusal = refusal ? refusal : findDependence(trace, passed, member.first, block.front()->since);
  member.calls.assign(flight.calls.begin() + window.flight.calls.size(), flight.calls.end());
  if (!refusal && member.calls.empty())
    return "a macro makes the name of the call at " + lineOf(statement.anchor);
  if (refusal = refusal ? refusal : veto(member); refusal)
    return refusal;
  window.flight = std::move(flight);
  window.members.push_back(std::move(member));
  return std::nullopt;
}

Refusal WindowFinder::deferInHalves(Window &window, size_t index, Member::Form form,
                                    const Events &passed) {
  const Statement &statement = *block[index];
  Member member{form, index, {}};
  if (!window.blocking.empty())
    return "the messages at " + lineOf(block[window.blocking.front()]->anchor) + " block";
  if (Refusal refusal = Splitter(rules, trace, windowsOf).split(statement, member.halves))
    return refusal;
  member.first = member.halves.first;
  // The runtime starts the deferred calls of a first half at its pause.
  const Events calls = blockingCallsIn(member.first);
  for (const Event *event : member.first)
    if (event->kind == Event::call && (event->traits & communicates) && !calls.empty() &&
        (!llvm::is_contained(calls, event) || !hpc::markOf(event->op, 0)) &&
        llvm::any_of(calls, [&](const Event *call) {
          return !isWait(*call) && (call->index < event->index ||
                                    trace.sharedLoop(call->scope, event->scope, statement.since));
        }))
      return describeTraits(*event, communicates);
  if (form == Member::finishesLate) {
    hpc::SpanAttr target;
    const std::optional<std::string> assignment =
        assignmentOf(statement, member.halves.call, target);
    if (!assignment)
      return "the result of the call at " + lineOf(member.halves.call) +
             " is used at once; assign it to a variable that is not 'const'";
    for (const Event *event : member.halves.second)
      if (event->traits & (fences | usesDevice | communicates))
        return describeTraits(*event, fences | usesDevice | communicates);
    // The first half gives the variable a value too, which nothing may see.
    if (!assignment->empty()) {
      const Event *assigning = eventsAt(index).back();
      Events others = member.halves.second;
      llvm::erase(others, assigning);
      if (Refusal refusal = findDependence(trace, {assigning}, others, statement.since))
        return refusal;
      member.first.push_back(assigning);
    }
  } else {
    member.start = window.end;
    if (Refusal refusal = canPass(member, window.end))
      return refusal;
  }
  return defer(window, std::move(member), passed);
}

/// Whether the start of `member` may move up to the statement at `index`, dependences apart.
Refusal WindowFinder::canPass(const Member &member, size_t index) const {
  if (index == member.index)
    return std::nullopt;
  if (!reaches(block, member.index, index))
    return outOfReach(*block[member.index]);
  if (!member.halves.call &&
      hpc::StatementOp(block[member.index]->anchor).getKind() == hpc::StatementKind::variable)
    return "the call at " + lineOf(block[member.index]->anchor) +
           " is in a declaration; give it a statement of its own";
  for (const Event *event : member.first)
    if (event->traits & (fences | usesDevice))
      return describeTraits(*event, fences | usesDevice);
  return std::nullopt;
}

/// Whether no message may start before what these events do. A device may still be filling a
/// buffer.
static Refusal findFence(const Events &events, const Statement &statement, unsigned more) {
  for (const Event *event : events)
    if (const unsigned traits = fences | usesDevice | communicates | more;
        (event->traits & traits) || leaves(*event, statement))
      return describeTraits(*event, traits | jumps);
  return std::nullopt;
}

/// Returns why the next call further down cannot join, if there is one.
Refusal WindowFinder::pullIn(Window &window, Events passed) {
  Refusal fence;
  for (size_t index = window.end; index < block.size(); ++index) {
    const Events events = eventsAt(index);
    if (blockingCallsIn(events).empty()) {
      fence = fence ? fence : findFence(events, *block[index], mayEndProgram);
      llvm::append_range(passed, events);
      continue;
    }
    if (fence || !hpc::spanOf(block[index]->anchor))
      return fence;
    Member member{Member::moves, index, events, {}, window.end};
    Refusal refusal = index == window.end
                          ? describeTraits(*blockingCallsIn(events).front(), communicates)
                          : canPass(member, window.end);
    if (refusal = refusal ? refusal : defer(window, std::move(member), passed); !refusal)
      continue;
    if (llvm::all_of(blockingCallsIn(events),
                     [&](const Event *each) { return each->frame == block[index]->frame; }))
      return index == window.end ? std::nullopt : refusal;
    if (refusal = deferInHalves(window, index, Member::startsEarly, passed); refusal)
      return refusal;
    const Events &second = window.members.back().halves.second;
    fence = findFence(second, *block[index], 0);
    llvm::append_range(passed, second);
  }
  return std::nullopt;
}

/// Takes in as much of an `if` as does not need the data, if that gains anything.
bool WindowFinder::enterBranch(Window &window) const {
  if (window.members.empty() || hasHalves(window) || window.end == block.size())
    return false;
  const Statement &statement = *block[window.end];
  auto branch =
      statement.ops().empty() ? nullptr : dyn_cast<hpc::IfOp>(*std::prev(statement.ops().end()));
  if (!branch || !branch.getWhenFalse().empty() || !hpc::spanOf(statement.anchor))
    return false;
  const std::vector<const Statement *> inner =
      trace.statementsOf(*statement.frame, &branch.getWhenTrue().front());
  Flight flight = window.flight;
  if (inner.empty() || flight.add(eventsOf(trace, {statement.begin, inner.front()->begin}),
                                  statement, /*defers=*/false))
    return false;
  unsigned traits = 0;
  for (const Statement *each : inner) {
    if (!hpc::spanOf(each->anchor))
      return false;
    const Events events = eventsOf(trace, *each);
    Flight further = flight;
    if (!further.add(events, *each, /*defers=*/false)) {
      flight = std::move(further);
      traits |= traitsOf(events);
      continue;
    }
    if (!(traits & (communicates | takesLong)))
      return false;
    window.flight = std::move(flight);
    window.innerWait = each;
    window.blocking.push_back(window.end++);
    return true;
  }
  return false;
}

void WindowFinder::startEarlier(Window &window) {
  size_t highest = floor, previous = window.members.empty() ? 0 : window.members.front().start;
  for (Member &member : window.members) {
    // A wait gains nothing, and what runs once is not worth the harder reading of two halves.
    if (member.form == Member::finishesLate ||
        llvm::any_of(member.calls, [](const Event *each) { return isWait(*each); }) ||
        (member.halves.call && !rules.program.mayRepeat(member.halves.call)))
      return;
    size_t best = member.start;
    for (size_t index = member.start; index-- > highest;) {
      const bool hasMoved =
          llvm::any_of(window.members, [&](const Member &each) { return each.index == index; });
      const Events events = hasMoved ? Events() : eventsAt(index);
      if (canPass(member, index) || findFence(events, *block[index], mayEndProgram) ||
          findDependence(trace, events, member.first, block.front()->since))
        break;
      if (index < previous && (traitsOf(events) & takesLong))
        best = index;
    }
    if (best == member.start)
      return;
    member.start = highest = best;
    member.form = member.halves.call ? Member::startsEarly : Member::moves;
    window.flight.hidesWork = true;
  }
}

void WindowFinder::noteNearMiss(size_t index, size_t obstacle, const std::string &reason) {
  const Events own = blockingCallsIn(eventsAt(index));
  const Statement &statement = *block[index];
  const bool isCompound = llvm::any_of(trace.statements, [&](const Statement &inner) {
    return inner.frame == statement.frame && inner.since > statement.since &&
           inner.contains(*own.front());
  });
  if (isCompound || statement.end - statement.begin > mostEventsOfNearMiss)
    return;
  auto reduces = [](const Events &calls) {
    return llvm::all_of(calls, [](const Event *each) { return isReduction(*each); });
  };
  bool hasWork = obstacle == index && (traitsOf(eventsAt(index)) & takesLong);
  for (size_t later = std::max(obstacle, index + 1); later < block.size(); ++later) {
    const Events events = eventsAt(later), calls = blockingCallsIn(events);
    if (!calls.empty() && reduces(own) && reduces(calls))
      return nearMisses.push_back(report(
          false, "fuse-reductions", hpc::placeOf(block[index]->anchor->getLoc()),
          "not fused with the reduction at " + lineOf(block[later]->anchor) + ": " + reason));
    hasWork |= !calls.empty() || (traitsOf(events) & takesLong);
    if (!calls.empty())
      break;
  }
  if (hasWork)
    nearMisses.push_back(report(false, "overlap", hpc::placeOf(block[index]->anchor->getLoc()),
                                "not waited for any later: " + reason));
}

} // namespace hpcm::transforms
