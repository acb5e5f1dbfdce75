// A wrapper stays one function. Its second half is a second call, which skips the statements before
// the pause, declares its variables anew, and gets back those that the first half changed.
#include "Halves.h"

#include "hpcm/Dialect/SourceFacts.h"
#include "hpcm/Simulation/Outline.h"

using namespace mlir;

namespace hpcm::transforms {
namespace {

/// Copying more would cost what is gained.
constexpr uint64_t mostKeptElements = 8192;

bool talks(const Event *event) { return event->traits & communicates; }

Events causedBy(const Frame &frame, const Events &events, const llvm::DenseSet<Operation *> &ops) {
  Events found;
  llvm::copy_if(events, std::back_inserter(found),
                [&](const Event *each) { return ops.contains(causeIn(frame, *each)); });
  return found;
}

/// Whether doing them again is cheap, and changes nothing but their own variables.
bool areRepeatable(const Frame &frame, const Events &events) {
  return llvm::all_of(events, [&](const Event *event) {
    if (event->traits & ~(event->frame == &frame ? 0U : jumps))
      return false;
    const Root *root = event->section.address.root;
    const bool isOwn = isa<hpc::TemporaryOp>(event->op) ||
                       (root && root->frame && root->frame->since > frame.since &&
                        root->frame->begin >= events.front()->index);
    return event->kind == Event::write ? isOwn : !event->footprint;
  });
}

/// The number of its elements; absent for an array of variable length.
std::optional<uint64_t> lengthOf(Type type) {
  auto array = dyn_cast<hpc::ArrayType>(type);
  if (!array)
    return 1;
  const std::optional<uint64_t> inner = lengthOf(array.getElement());
  return inner && array.getSize() ? std::optional(*inner * array.getSize()) : std::nullopt;
}

/// Whether a variable of a class has only been filled with numbers, and by the API.
bool isPlainRecord(hpc::VarOp variable, const Events &events) {
  llvm::DenseSet<Operation *> initial;
  for (Value value : variable->getOperands())
    addOpsOf(value, initial);
  return llvm::none_of(initial, llvm::IsaPred<hpc::CallOp, hpc::AddressOfOp>) &&
         llvm::none_of(initial,
                       [](Operation *op) {
                         return llvm::any_of(op->getResultTypes(), llvm::IsaPred<hpc::PointerType>);
                       }) &&
         llvm::none_of(events, [&](const Event *each) {
           return each->stored && each->section.address.root->definition == variable;
         });
}

Advice pausing(Advice advice) {
  advice.subject = "pause";
  return advice;
}

} // namespace

Refusal Splitter::split(const Statement &statement, Halves &halves) {
  const Frame &caller = *statement.frame;
  const Events events = eventsOf(trace, statement);
  const Event &message = **llvm::find_if(events, talks);
  const Frame *frame = message.frame;
  if (frame == &caller)
    return describeTraits(message, communicates);
  while (frame->caller != &caller)
    frame = frame->caller;
  Operation *call = frame->call;
  if (llvm::any_of(events,
                   [&](const Event *each) { return talks(each) && !frame->contains(*each); }))
    return "the statement at " + lineOf(call) +
           " communicates in several calls, in an order that the language leaves open; give each a "
           "statement of its own";
  if (call->getBlock() != statement.anchor->getBlock() ||
      !statement.anchor->hasAttr(hpc::reachAttribute) ||
      !encloses(hpc::spanOf(statement.anchor), plainSpanOf(call)))
    return "the call at " + lineOf(call) +
           " is under a condition or in a macro; give it a statement of its own";

  const size_t known = halves.first.size();
  if (Refusal refusal = splitBody(*frame, halves))
    return refusal;
  halves.call = call;

  // The second call needs an argument's value only if the second half uses it.
  llvm::DenseSet<Operation *> all, needed;
  auto parameters = frame->function->getRegion(0).getArguments();
  for (auto [distance, argument] : llvm::enumerate(llvm::reverse(call->getOperands()))) {
    addOpsOf(argument, all);
    Operation *parameter = distance < parameters.size()
                               ? *parameters[parameters.size() - 1 - distance].user_begin()
                               : nullptr;
    auto plain = argument.getDefiningOp<hpc::LoadOp>();
    auto variable = dyn_cast_or_null<hpc::VarOp>(parameter);
    auto isUsed = [&](const Event *each) {
      return each->footprint
                 ? each->footprint->reads.intersects(trace.program.pointsTo.targetsOf(variable)) &&
                       each->frame == frame
                 : each->section.address.root &&
                       each->section.address.root->definition == parameter;
    };
    if (!plain || !isa_and_nonnull<hpc::VarOp, hpc::SymbolOp>(plain.getObject().getDefiningOp()) ||
        !variable || llvm::any_of(halves.second, isUsed) ||
        (!isPrivate(variable) &&
         llvm::any_of(halves.second, [](const Event *each) { return each->footprint; })))
      addOpsOf(argument, needed);
  }
  const Events arguments = causedBy(caller, events, all), again = causedBy(caller, events, needed);
  if (!areRepeatable(caller, arguments))
    return "the arguments at " + lineOf(call) +
           " have effects, and would be worked out twice; put them in variables first";
  const Events body(halves.first.begin() + known, halves.first.end());
  if (Refusal refusal = findDependence(trace, body, again, statement.since))
    return refusal;
  halves.first.insert(halves.first.begin() + known, arguments.begin(), arguments.end());
  llvm::append_range(halves.second, again);
  Events earlier;
  for (const Event *event : events) {
    if (frame->contains(*event) || llvm::is_contained(arguments, event))
      continue;
    halves.second.push_back(event);
    if (event->index < frame->begin)
      earlier.push_back(event);
  }
  if (traitsOf(earlier) & (fences | usesDevice | mayEndProgram))
    return "the statement at " + lineOf(call) +
           " does more before the call; give the call a statement of its own";
  return findDependence(trace, earlier, {halves.first.begin() + known, halves.first.end()},
                        statement.since);
}

Refusal Splitter::splitBody(const Frame &frame, Halves &halves) {
  Operation *function = frame.function;
  const std::string name = "'" + plainNameOf(function) + "'";
  const std::vector<const Statement *> all =
      trace.statementsOf(frame, &function->getRegion(0).front());
  const OwnWindows &own = windowsOf(function);
  size_t count = all.size();
  while (count > 0 && llvm::none_of(eventsOf(trace, *all[count - 1]), talks))
    --count;
  if (count == 0 || !function->hasAttr(hpc::takesZeroAttribute) || own.needsItsWaits ||
      own.movesStatements)
    return name + " cannot pause: it must return a number, a pointer or nothing, and have no split "
                  "or moved calls of its own";
  if (rules.unstaged.functions.contains(function))
    return name + " cannot pause, because one of its variables is an unstaged buffer";
  while (own.inside.contains(all[count - 1]->anchor) && !own.ends.contains(all[count - 1]->anchor))
    ++count;
  const Statement &last = *all[count - 1];
  if (llvm::any_of(ArrayRef(all).take_front(count),
                   [](const Statement *each) { return !hpc::spanOf(each->anchor); }))
    return name + " cannot pause, because of a label or an #if within one of its statements";

  // If its last message has work after it in a deeper call, the pause is there too.
  const Events lastEvents = eventsOf(trace, last);
  Flight alone(rules, trace, last.since);
  Refusal direct = alone.add(lastEvents, last, /*defers=*/true);
  direct = direct ? direct : alone.checkLifetimes(lastEvents, last);
  const bool isOuter = direct.has_value();
  if (isOuter && (*llvm::find_if(llvm::reverse(eventsOf(trace, frame)), talks))->frame == &frame)
    return direct;
  if (isOuter && own.inside.contains(last.anchor))
    return direct;
  const ArrayRef<const Statement *> prologue = ArrayRef(all).take_front(count - isOuter);
  const Extent early{frame.begin, isOuter ? last.begin : last.end};
  llvm::append_range(halves.first, eventsOf(trace, early));
  for (const Statement *statement : prologue)
    for (const Event *event : eventsOf(trace, *statement))
      if (leaves(*event, *statement))
        return name + " may return at " + lineOf(event->op) +
               ", before its message; test that in its callers";

  Edits edits;
  Events skipped;
  if (Refusal refusal = skipInSecondHalf(frame, prologue, skipped, halves.second, edits))
    return refusal;
  if (isOuter) {
    const size_t known = halves.first.size();
    if (Refusal refusal = split(last, halves))
      return refusal;
    skipped.insert(skipped.end(), halves.first.begin() + known, halves.first.end());
  }
  llvm::append_range(halves.second, eventsOf(trace, {last.end, frame.end}));
  std::string text =
      "/* A caller may pause this call here while its message flies: see HPCM_START. */\n";
  if (isOuter)
    text += "if (HPCM_Starting()) (void)HPCM_START($2);\n";
  if (Refusal refusal = findKept(frame, halves, skipped, text))
    return refusal;
  text += isOuter ? "if (HPCM_Pause_outer()) return" : "if (HPCM_Pause()) return";
  text += cast<hpc::FuncOp>(function).getResultTypes().empty() ? ";" : " 0;";
  edits.push_back(
      pausing(isOuter ? before(last, text, plainSpanOf(halves.call)) : after(last, text)));
  halves.frames.push_back(&frame);
  halves.edits.push_back(std::move(edits));
  return std::nullopt;
}

Refusal Splitter::skipInSecondHalf(const Frame &frame, ArrayRef<const Statement *> prologue,
                                   Events &skipped, Events &repeated, Edits &edits) {
  auto declares = [](const Statement *each) {
    return hpc::StatementOp(each->anchor).getKind() == hpc::StatementKind::variable;
  };
  for (auto [index, statement] : llvm::enumerate(prologue)) {
    if (declares(statement))
      continue;
    llvm::append_range(skipped, eventsOf(trace, *statement));
    const hpc::SpanAttr span = hpc::spanOf(statement->anchor);
    if (index == 0 || declares(prologue[index - 1]) ||
        statement->anchor->hasAttr(hpc::afterConditionalAttribute))
      edits.push_back(
          {hpc::AdviceKind::first_half, {}, span, "", "", {hpc::markOf(statement->anchor, 0)}});
    edits.back().span = hpc::SpanAttr::get(span.getContext(), span.getFile(),
                                           edits.back().span.getBegin(), span.getEnd(), false);
  }

  Events again;
  for (const Statement *statement : llvm::make_filter_range(prologue, declares)) {
    const Events events = eventsOf(trace, *statement);
    llvm::DenseSet<Operation *> explained;
    for (Operation &op : statement->ops()) {
      if (!isa<hpc::VarOp, hpc::BindOp>(op))
        continue;
      const std::string name =
          "'" + op.getAttrOfType<StringAttr>("source_name").str() + "' at " + lineOf(&op);
      if (!lengthOf(simulation::targetOf(op.getResult(0).getType())))
        return name + " has a variable length, so its function cannot pause";
      llvm::DenseSet<Operation *> ops;
      for (Value initial : op.getOperands())
        addOpsOf(initial, ops);
      const Events initial = causedBy(frame, events, ops);
      ops.insert(&op);
      explained.insert_range(ops);
      if (areRepeatable(frame, initial) && !findDependence(trace, skipped, initial, frame.since)) {
        llvm::append_range(again, initial);
        continue;
      }
      Operation *value = op.getOperand(0).getDefiningOp();
      auto list = dyn_cast_or_null<hpc::OpaqueOp>(value);
      if (!op.hasAttr(hpc::takesZeroAttribute) ||
          !encloses(hpc::spanOf(statement->anchor), plainSpanOf(value)) ||
          (list && list.getConstruct() == "InitListExpr"))
        return name + " would be made twice if its function paused; assign it its value in a "
                      "statement of its own";
      edits.push_back(wrap(plainSpanOf(value), "HPCM_Finishing() ? 0 : ($0)"));
      llvm::append_range(skipped, causedBy(frame, events, ops));
    }
    for (Operation &op : statement->ops())
      if (!explained.contains(&op))
        return "the declaration at " + lineOf(&op) +
               " has a destructor or does more, so its function cannot pause";
  }
  llvm::append_range(repeated, again);
  return findDependence(trace, skipped, again, frame.since);
}

Refusal Splitter::findKept(const Frame &frame, const Halves &halves, const Events &skipped,
                           std::string &text) {
  auto touches = [&](const Event &birth, const Event *each) {
    return each != &birth && trace.conflict(birth, *each, frame.since) != Overlap::none;
  };
  const PointsTo &pointsTo = trace.program.pointsTo;
  Events births;
  // The variables of this half, and of the halves that have called it.
  Objects own;
  for (const Event *event : halves.first) {
    if (!isa<hpc::VarOp>(event->op) || event->op->getParentOp() != event->frame->function ||
        !event->section.address.root->frame || !event->frame->caller ||
        event->frame->since > frame.since)
      continue;
    own |= event->section.address.root->objects;
    if (event->frame == &frame)
      births.push_back(event);
  }
  for (const Event *birth : births) {
    auto variable = cast<hpc::VarOp>(birth->op);
    const Root *root = birth->section.address.root;
    const std::string name = nameOf(*birth) + " at " + lineOf(variable);
    // The second half has its variables elsewhere.
    const bool isPointedTo = llvm::any_of(halves.first, [&](const Event *each) {
      const Root *holder = each->section.address.root;
      return each->stored == root && (!holder->frame || holder->frame->since <= frame.since);
    });
    const Type type = simulation::targetOf(variable.getType());
    if (isPointedTo)
      return "a pointer to " + name + " would outlive the first half of its function";
    auto isPending = [&](const Event *each) {
      const api::Name *function = each->owner ? hpc::apiFunctionOf(each->op) : nullptr;
      return function && function->isDeferrable && isBuffer(each->role) &&
             !(each->role == api::Role::Read && isReduction(*each->owner)) && touches(*birth, each);
    };
    auto changes = [&](const Event *each) {
      return each == birth ||
             (each->footprint ? pointsTo.mayOverlap(each->footprint->writes, root->objects)
                              : each->kind == Event::write && touches(*birth, each));
    };
    auto isStatus = [&](const Event *each) {
      return each->role == api::Role::Status && touches(*birth, each) && !isNeverRead(variable);
    };
    if (llvm::none_of(halves.first, isPending) && llvm::none_of(halves.first, isStatus) &&
        (llvm::none_of(skipped, changes) ||
         llvm::none_of(halves.second, [&](const Event *each) { return touches(*birth, each); })))
      continue;
    const Type element = simulation::elementOf(type);
    if ((isa<hpc::PointerType>(element) && pointsTo.contentsOf(variable).intersects(own)) ||
        (isa<hpc::NamedType>(element) && !isPlainRecord(variable, halves.first)))
      return name + " may hold a pointer into the first half of its function";
    if (variable->hasAttr(hpc::fixedAttribute) || variable.getSourceName().empty())
      return name + " is 'const', 'volatile' or 'register', so it cannot be kept while its "
                    "function pauses";
    if (lengthOf(type).value_or(mostKeptElements + 1) > mostKeptElements)
      return name + " is too large to be kept while its function pauses; make it 'static'";
    text += "HPCM_KEEP(" + variable.getSourceName().str() + ");\n";
  }
  return std::nullopt;
}

} // namespace hpcm::transforms
