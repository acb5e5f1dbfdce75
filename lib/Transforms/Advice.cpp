#include "Advice.h"

#include "hpcm/Dialect/SourceFacts.h"

using namespace mlir;

namespace hpcm::transforms {
namespace {

using Kind = hpc::AdviceKind;

Advice beside(Kind kind, const Statement &statement, const Twine &text,
              ArrayRef<hpc::SpanAttr> quoted) {
  Advice advice{kind,       {}, hpc::spanOf(statement.anchor),
                text.str(), "", {hpc::markOf(statement.anchor, 0)}};
  llvm::append_range(advice.marks, quoted);
  return advice;
}

} // namespace

Advice before(const Statement &statement, const Twine &text, ArrayRef<hpc::SpanAttr> quoted) {
  return beside(Kind::before, statement, text, quoted);
}

Advice after(const Statement &statement, const Twine &text, ArrayRef<hpc::SpanAttr> quoted) {
  return beside(Kind::after, statement, text, quoted);
}

Advice wrap(hpc::SpanAttr span, const Twine &text) { return {Kind::wrap, {}, span, text.str()}; }

Advice wrapArgument(hpc::SpanAttr span, const Twine &text, hpc::SpanAttr quoted) {
  return {Kind::wrap, {},         span,
          text.str(), "argument", quoted ? std::vector{quoted} : std::vector<hpc::SpanAttr>()};
}

std::optional<Advice> commentAbove(Operation *op, StringRef text) {
  for (; op; op = op->getPrevNode() ? op->getPrevNode() : op->getParentOp()) {
    if (!isa<hpc::StatementOp>(op))
      continue;
    if (!hpc::spanOf(op))
      break;
    return Advice{Kind::before, {}, hpc::spanOf(op), text.str(), "comment", {hpc::markOf(op, 0)}};
  }
  return std::nullopt;
}

Advice suffix(Operation *call, StringRef text) {
  return {Kind::suffix, {}, hpc::markOf(call, 0), text.str()};
}

Advice report(bool isApplied, StringRef id, const Place &place, const Twine &message) {
  return {isApplied ? Kind::applied : Kind::refused, place, {}, message.str(), id.str()};
}

void give(ModuleOp module, const Edits &edits) {
  auto builder = OpBuilder::atBlockEnd(module.getBody());
  llvm::DenseSet<std::pair<Attribute, Attribute>> known;
  if (!edits.empty())
    for (hpc::AdviceOp op : module.getOps<hpc::AdviceOp>())
      known.insert({op.getLoc(), op->getAttrDictionary()});
  for (const Advice &advice : edits) {
    const auto location = hpc::TextLoc::get(
        module.getContext(),
        advice.span ? advice.span.getFile() : builder.getStringAttr(advice.place.file),
        advice.place.line, advice.place.column, advice.span,
        advice.marks.empty() ? ArrayAttr()
                             : builder.getArrayAttr(llvm::to_vector_of<Attribute>(advice.marks)),
        0, {});
    auto op = hpc::AdviceOp::create(builder, location, advice.kind, advice.text,
                                    advice.subject.empty() ? StringAttr()
                                                           : builder.getStringAttr(advice.subject));
    // One statement may well be added twice in one place; a shared wrapper is edited once.
    const bool isRepeat = !known.insert({location, op->getAttrDictionary()}).second;
    if (isRepeat &&
        (!advice.subject.empty() || (advice.kind != Kind::before && advice.kind != Kind::after)))
      op.erase();
  }
}

void rely(ModuleOp module, Operation *function, ArrayRef<Operation *> callees) {
  auto relying = [](Operation *each, const std::string &name) {
    return Advice{Kind::relies, {}, {}, name, each->getParentOfType<hpc::UnitOp>().getFile().str()};
  };
  Edits edits = {relying(function, "")};
  for (Operation *callee : callees)
    edits.push_back(
        relying(callee, callee->hasAttr(hpc::internalAttribute) ? "" : plainNameOf(callee)));
  give(module, edits);
}

std::vector<SmallVector<Operation *, 1>> functionsWith(Program &program, unsigned traits) {
  std::map<Place, SmallVector<Operation *, 1>> byPlace;
  for (Operation *function : program.linkage.functions)
    if (isa<hpc::FuncOp>(function) && !function->hasAttr(hpc::systemAttribute))
      byPlace[hpc::placeOf(function->getLoc())].push_back(function);
  std::vector<SmallVector<Operation *, 1>> groups;
  for (auto &[place, group] : byPlace)
    if (llvm::any_of(group,
                     [&](Operation *each) { return program.footprintOf(each).traits & traits; }))
      groups.push_back(std::move(group));
  return groups;
}

FailureOr<bool> canOptimize(ModuleOp module) {
  for (hpc::UnitOp unit : module.getOps<hpc::UnitOp>()) {
    if (unit.getIncomplete()) {
      give(module, {report(false, "overlap", {unit.getFile().str()},
                           "nothing is optimized, because this file was not parsed whole and so "
                           "may do anything; "
                           "settle its diagnostics, or leave it out of the build")});
      return false;
    }
    if (unit->hasAttr(hpc::summaryAttribute) || !unit->hasAttr(hpc::optimizableAttribute))
      return unit.emitError("this unit lacks what the optimizations need; print the module with "
                            "'hpc-migrate --emit=mlir --optimize'");
    for (hpc::FuncOp function : unit.getOps<hpc::FuncOp>()) {
      const StringRef name = function.getSourceName();
      if (name != "HPCM_Complete" && name != "HPCM_Hoist_end" && !name.starts_with("hpcm_unstaged"))
        continue;
      give(module, {report(false, "overlap", {unit.getFile().str()},
                           "nothing is optimized, because this file has been already; migrate the "
                           "original tree")});
      return false;
    }
  }
  return true;
}

hpc::SpanAttr plainSpanOf(Operation *op) {
  const hpc::SpanAttr span = op ? hpc::spanOf(op) : nullptr;
  return span && !span.getInMacroBody() ? span : nullptr;
}

bool encloses(hpc::SpanAttr outer, hpc::SpanAttr inner) {
  return outer && inner && outer.getFile() == inner.getFile() &&
         outer.getBegin() <= inner.getBegin() && inner.getEnd() <= outer.getEnd();
}

Operation *causeIn(const Frame &frame, const Event &event) {
  Operation *op = event.op;
  for (const Frame *each = event.frame; each != &frame && each->caller; each = each->caller)
    op = each->call;
  return op;
}

bool leaves(const Event &event, const Statement &statement) {
  return (event.traits & jumps) && (!event.within || event.within->isAncestor(statement.anchor));
}

void addOpsOf(Value value, llvm::DenseSet<Operation *> &ops) {
  Operation *op = value.getDefiningOp();
  if (!op || isa<hpc::VarOp, hpc::BindOp>(op))
    return;
  op->walk([&](Operation *inner) { ops.insert(inner); });
  for (Value operand : op->getOperands())
    addOpsOf(operand, ops);
}

std::string lineOf(Operation *op) {
  const Place place = hpc::placeOf(op->getLoc());
  return place.file + ":" + std::to_string(place.line);
}

std::string nameOf(const Event &access) {
  const Address &address = access.section.address;
  const StringRef name = !address.root           ? ""
                         : address.steps.empty() ? address.root->name
                                                 : address.steps.back().field.getValue();
  return name.empty() ? "the buffer" : ("'" + name + "'").str();
}

std::string describeConflict(const Event &earlier, const Event &later, Overlap overlap) {
  const std::string name = nameOf(earlier), there = lineOf(later.op);
  const std::string verb = later.kind == Event::read ? "read" : "write";
  if (later.footprint || earlier.footprint)
    return "the code at " + (later.footprint ? there : lineOf(earlier.op)) + " may use " +
           nameOf(later.footprint ? earlier : later) + "; move it, or keep that memory from it";
  if (overlap == Overlap::certain)
    return there + " " + verb + "s " + nameOf(later) + ", which " + lineOf(earlier.op) +
           (earlier.kind == Event::read ? " reads" : " writes") +
           "; give it memory of its own, if it does not need that value";
  if (overlap == Overlap::undecided)
    return there + " may " + verb + " the part of " + name + " that " + lineOf(earlier.op) +
           " uses; give the work on that part a loop of its own, with plain bounds, after the rest";
  return nameOf(later) + " at " + there + " may be the same memory as " + name + " at " +
         lineOf(earlier.op) + "; if they never overlap, pass both as 'restrict' parameters";
}

std::string describeTraits(const Event &event, unsigned traits) {
  const std::string there = lineOf(event.op);
  traits &= event.traits;
  if (traits & isUnknown)
    return there +
           " runs code whose effects are not known; migrate its source with the tree, or move it";
  if (traits & doesIo)
    return there +
           " does input or output, which other ranks may be waiting for; move it further down";
  if (traits & (jumps | mayEndProgram))
    return "control may leave or enter at " + there + "; move that test further down";
  if (traits & joinsThreads)
    return there + " works with other threads";
  if (traits & (needsQuiet | communicates))
    return "the communication at " + there + " must keep its place";
  return there +
         (traits & usesDevice ? " works with the device" : " allocates or draws random numbers");
}

} // namespace hpcm::transforms
