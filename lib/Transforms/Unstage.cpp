// A message that only passes through a host buffer takes the device's memory instead. The copies
// stay in the text, for an MPI that cannot read it.
#include "Unstage.h"

#include "hpcm/Simulation/Outline.h"
#include "hpcm/Transforms/Passes.h"

using namespace mlir;

namespace hpcm {
namespace transforms {
namespace {

class Writer {
public:
  Writer(ModuleOp module, Program &program) : module(module), program(program) {}

  void write(const DirectSend &send) {
    give(module, send.edits);
    relyOn(send.copy);
    give(module, {report(true, "unstage", placeOf(send.copy),
                         "the message at " + lineOf(send.message) +
                             " takes the device's memory, with no copy through the host")});
    comment(send.copy, "/* unstage: the message takes device memory where it can, and the copy is "
                       "then skipped. */");
  }

  void write(const StagingBuffer &buffer) {
    Operation *copy = firstUser(buffer.copies);
    if (buffer.refusal) {
      give(module, {report(false, "unstage", placeOf(copy),
                           "the message stays staged: " + *buffer.refusal)});
      return;
    }
    give(module, buffer.edits);
    for (OpOperand *use : buffer.copies)
      give(module, {suffix(use->getOwner(), "_unstaged")});
    std::vector<OpOperand *> marks = buffer.marks;
    std::ranges::sort(marks, {}, placeOfUse);
    for (OpOperand *mark : marks) {
      give(module, {wrapArgument(replaceableSpanOf(*mark), "HPCM_UNSTAGED($0)")});
      comment(mark->getOwner(), "/* unstage: an HPCM_UNSTAGED buffer may be on the device, so only "
                                "copies and messages may use it. */");
    }
    for (OpOperand *use :
         llvm::concat<OpOperand *const>(buffer.copies, buffer.messages, buffer.marks))
      relyOn(use->getOwner());
    // A wrapper that many buffers pass through says least about this one.
    Operation *first = std::ranges::min(marks, {}, [&](OpOperand *mark) {
                         return program.pointsTo.targetsOf(mark->get()).count();
                       })->getOwner();
    give(module,
         {report(true, "unstage", placeOf(first),
                 "the data of this host buffer may stay on the device, between the copy at " +
                     lineOf(copy) + " and the message at " + lineOf(firstUser(buffer.messages)))});
  }

private:
  static Place placeOf(Operation *op) { return hpc::placeOf(op->getLoc()); }

  static Place placeOfUse(OpOperand *use) { return placeOf(use->getOwner()); }

  static Operation *firstUser(ArrayRef<OpOperand *> uses) {
    return std::ranges::min(uses, {}, placeOfUse)->getOwner();
  }

  void relyOn(Operation *op) {
    Operation *function = definitionAround(op);
    llvm::SetVector<Operation *> callees;
    if (!relied.insert(function).second)
      return;
    program.addReachable(function, callees);
    rely(module, function, callees.getArrayRef());
  }

  /// Once in a function.
  void comment(Operation *op, StringRef text) {
    if (std::optional<Advice> advice = commentAbove(op, text))
      if (commented.insert({placeOf(definitionAround(op)), text}).second)
        give(module, {*advice});
  }

  ModuleOp module;
  Program &program;
  llvm::DenseSet<Operation *> relied;
  std::set<std::pair<Place, StringRef>> commented;
};

struct Unstage : Optimization<Unstage> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(Unstage)

  StringRef getArgument() const override { return "hpc-unstage"; }
  StringRef getDescription() const override {
    return "Exchange device buffers without copies through the host";
  }

  static void optimize(ModuleOp module, Program &program) {
    Writer writer(module, program);
    Objects settled;
    for (const DirectSend &send : findDirectSends(program)) {
      writer.write(send);
      settled |= send.host | send.device;
    }
    for (const StagingBuffer &buffer : findStagingBuffers(program, settled))
      writer.write(buffer);
  }
};

} // namespace

Unstaged findUnstaged(ModuleOp module, Program &program) {
  llvm::DenseSet<hpc::SpanAttr> sources, marks;
  for (hpc::AdviceOp advice : module.getOps<hpc::AdviceOp>())
    if (advice.getText().starts_with("HPCM_UNSTAGED"))
      (advice.getText().contains("SOURCE") ? sources : marks).insert(hpc::spanOf(advice));
  if (sources.empty() && marks.empty())
    return {};
  const PointsTo &pointsTo = program.pointsTo;
  Objects sent, marked, local;
  for (Operation *function : program.linkage.functions)
    function->walk([&](Operation *op) {
      if (op->getNumResults() && isa<hpc::PointerType>(op->getResult(0).getType()))
        for (auto [spans, objects] : {std::pair(&sources, &sent), {&marks, &marked}})
          if (spans->contains(hpc::spanOf(op)))
            *objects |= pointsTo.targetsOf(op->getResult(0));
    });
  Unstaged found;
  for (Operation *function : program.linkage.functions)
    function->walk([&](hpc::VarOp variable) {
      if (isa<hpc::PointerType>(simulation::targetOf(variable.getType())))
        return;
      const Objects own = (pointsTo.targetsOf(variable) | pointsTo.contentsOf(variable)) & marked;
      local |= own;
      if (!own.empty())
        found.functions.insert(function);
    });
  for (Operation *call : program.linkage.apiCalls) {
    const Footprint footprint = program.directFootprintOf(call);
    if (footprint.reads.intersects(sent) || (footprint.reads | footprint.writes).intersects(local))
      found.calls.insert(call);
  }
  return found;
}

} // namespace transforms

std::unique_ptr<Pass> createUnstagePass() { return std::make_unique<transforms::Unstage>(); }

} // namespace hpcm
