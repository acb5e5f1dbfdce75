// Whether two accesses of a trace may meet.
#include "hpcm/Dataflow/Trace.h"

#include "hpcm/Dialect/Anchors.h"

using namespace mlir;

namespace hpcm::dataflow {

/// `(&point.x)[1]` is another field.
static bool isBounded(const Section &section) {
  const Address &address = section.address;
  return section.bytes && (address.steps.empty() || address.offset == 0 ||
                           isa<hpc::ArrayType>(address.steps.back().type) ||
                           address.steps.back().type == address.steps.back().owner);
}

bool Scope::contains(const Scope *other) const {
  while (other && other != this)
    other = other->parent;
  return other != nullptr;
}

llvm::iterator_range<Block::iterator> Statement::ops() const {
  const auto first = std::next(anchor->getIterator());
  return {first, std::find_if(first, anchor->getBlock()->end(), llvm::IsaPred<hpc::StatementOp>)};
}

std::vector<const Statement *> Trace::statementsOf(const Frame &frame, Block *block) const {
  std::vector<const Statement *> found;
  for (const Statement &statement : statements)
    if (statement.frame == &frame && statement.anchor->getBlock() == block)
      found.push_back(&statement);
  return found;
}

Time Trace::ageOf(const Sum &sum) const {
  Time age = sum.isValid() ? 0 : std::numeric_limits<Time>::max();
  for (Unknown unknown : sum.unknowns())
    age = std::max(age, births[unknown]);
  return age;
}

Time Trace::ageOf(const Address &address) const {
  Time age = std::max(address.root->since, ageOf(address.offset));
  for (const Address::Step &step : address.steps)
    age = std::max(age, ageOf(step.offset));
  return age;
}

const Scope *Trace::sharedLoop(const Scope *first, const Scope *second, Time since) const {
  const Scope *outermost = nullptr;
  for (; first && first->since >= since; first = first->parent)
    if (first->repeats && first->contains(second))
      outermost = first;
  return outermost;
}

bool Trace::excludeEachOther(const Scope *first, const Scope *second, Time since) const {
  if (sharedLoop(first, second, since))
    return false;
  for (; first; first = first->parent)
    for (const Scope *other = second; first->choice && other; other = other->parent)
      if (other != first && other->choice == first->choice)
        return true;
  return false;
}

Facts Trace::factsAt(const Scope *scope) const {
  Facts facts = givens;
  for (; scope; scope = scope->parent) {
    llvm::append_range(facts.sums, scope->facts.sums);
    llvm::append_range(facts.ranges, scope->facts.ranges);
  }
  return facts;
}

Overlap Trace::overlapOfRoots(const Root &first, const Root &second, const Scope *firstScope,
                              const Scope *secondScope, Time since) const {
  const Scope *loop = sharedLoop(firstScope, secondScope, since);
  auto varies = [&](const Root &root) { return loop && root.since >= loop->since; };
  if (&first != &second) {
    if (first.isPrivate || second.isPrivate ||
        (first.kind != Root::pointee && second.kind != Root::pointee))
      return Overlap::none;
    for (auto [one, other] : {std::pair(&first, &second), {&second, &first}}) {
      // A pointer cannot lead to an object that is younger than its value.
      if (one->kind == Root::pointee && other->kind != Root::pointee && !varies(*one) &&
          one->since < other->since)
        return Overlap::none;
      if (one->isRestrict && (other->kind != Root::pointee || other->since == 0))
        return Overlap::none;
      if (one->container.root && other->kind == Root::variable)
        return Overlap::none;
    }
    if (first.parameter && second.parameter &&
        program.ownership.areDistinct(frames.front().function, *first.parameter, *second.parameter))
      return Overlap::none;
    // At any one time, two owners have different memory.
    if (first.container.root && second.container.root && !varies(first) && !varies(second) &&
        std::max(first.since, second.since) <= std::min(first.lastSeen, second.lastSeen) &&
        overlap({first.container, 1}, firstScope, {second.container, 1}, secondScope, since) ==
            Overlap::none)
      return Overlap::none;
  }
  return program.pointsTo.mayOverlap(first.objects, second.objects) ? Overlap::aliased
                                                                    : Overlap::none;
}

Overlap Trace::overlap(const Section &first, const Scope *firstScope, const Section &second,
                       const Scope *secondScope, Time since) const {
  const Address &one = first.address, &other = second.address;
  if (one.root != other.root)
    return overlapOfRoots(*one.root, *other.root, firstScope, secondScope, since);
  const Scope *loop = sharedLoop(firstScope, secondScope, since);
  if (loop && one.root->since >= loop->since)
    return one.root->kind == Root::variable ? Overlap::certain : Overlap::undecided;
  if (!isBounded(first) || !isBounded(second))
    return one == other && !(loop && ageOf(one) >= loop->since) ? Overlap::certain
                                                                : Overlap::undecided;

  // In another round of a loop, what was made in it has another value.
  auto inOtherRound = [&](Sum sum) {
    for (Unknown unknown : loop ? sum.unknowns() : std::vector<Unknown>())
      if (births[unknown] >= loop->since)
        sum = sum.substitute(unknown, Sum::of(unknown + births.size()));
    return sum;
  };
  Facts facts = factsAt(firstScope);
  const Facts more = factsAt(secondScope);
  for (const Sum &fact : more.sums)
    if (!llvm::is_contained(facts.sums, inOtherRound(fact)))
      facts.sums.push_back(inOtherRound(fact));
  for (const Range &range : more.ranges)
    facts.ranges.push_back({inOtherRound(Sum::of(range.counter)).unknowns().front(),
                            inOtherRound(range.lowest), inOtherRound(range.highest)});
  const Sum &firstBytes = *first.bytes, secondBytes = inOtherRound(*second.bytes);
  facts.sums.insert(facts.sums.end(), {firstBytes - 1, secondBytes - 1});

  bool areInOneElement = true;
  for (auto [step, otherStep] : llvm::zip(one.steps, other.steps)) {
    if (step.owner != otherStep.owner)
      return Overlap::undecided;
    const Sum distance = inOtherRound(otherStep.offset) - step.offset;
    if (step.field != otherStep.field || facts.prove(distance - 1) || facts.prove(-1 - distance))
      return Overlap::none;
    areInOneElement &= distance == 0;
  }
  if (one.steps.size() != other.steps.size())
    return Overlap::undecided;
  const Sum distance = inOtherRound(other.offset) - one.offset;
  if (facts.prove(distance - firstBytes) || facts.prove(0 - distance - secondBytes))
    return Overlap::none;
  return areInOneElement && facts.prove(firstBytes - 1 - distance) &&
                 facts.prove(distance + secondBytes - 1)
             ? Overlap::certain
             : Overlap::undecided;
}

Overlap Trace::overlap(const Event &first, const Event &second, Time since) const {
  return overlap(first.section, first.scope, second.section, second.scope, since);
}

Overlap Trace::conflict(const Event &first, const Event &second, Time since) const {
  auto touches = [](const Event &event) { return event.footprint || event.section.address.root; };
  if (!touches(first) || !touches(second) ||
      (first.kind == Event::read && second.kind == Event::read))
    return Overlap::none;
  if (!first.footprint && !second.footprint) {
    const Overlap found = overlap(first, second, since);
    return found == Overlap::none || excludeEachOther(first.scope, second.scope, since)
               ? Overlap::none
               : found;
  }
  static const Objects nothing;
  auto objectsOf = [](const Event &event, Event::Kind kind) -> const Objects & {
    if (event.footprint)
      return kind == Event::write ? event.footprint->writes : event.footprint->reads;
    return event.kind == kind ? event.section.address.root->objects : nothing;
  };
  for (auto [writer, other] : {std::pair(&first, &second), {&second, &first}})
    for (Event::Kind kind : {Event::read, Event::write})
      if (program.pointsTo.mayOverlap(objectsOf(*writer, Event::write), objectsOf(*other, kind)))
        return Overlap::aliased;
  return Overlap::none;
}

} // namespace hpcm::dataflow
