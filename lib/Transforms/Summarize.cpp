// A whole program's ops do not fit in memory, and a migration reads few of them: the kernels with
// all that they reach, and in host code the calls of the API and the launches.

#include "hpcm/Dialect/Anchors.h"
#include "hpcm/Transforms/Passes.h"

#include "llvm/ADT/SetVector.h"

using namespace mlir;

namespace hpcm {
namespace {

using Definitions = llvm::SetVector<Operation *>;

Operation *definitionUsedBy(Operation *op, SymbolTable &symbols) {
  if (auto call = dyn_cast<hpc::CallOp>(op))
    return symbols.lookup(call.getCallee());
  auto symbol = dyn_cast<hpc::SymbolOp>(op);
  return symbol ? symbols.lookup(symbol.getSymbol()) : nullptr;
}

void addDefinitionsUsed(Definitions &definitions, SymbolTable &symbols) {
  for (size_t index = 0; index < definitions.size(); ++index)
    definitions[index]->walk([&](Operation *op) {
      if (Operation *used = definitionUsedBy(op, symbols))
        definitions.insert(used);
    });
}

bool isReadInHostCode(Operation *op, SymbolTable &symbols) {
  if (auto constant = dyn_cast<hpc::ApiConstantOp>(op))
    return !api::findLegacy(constant.getLegacyName())->isMessaging;
  if (isa<hpc::CallOp>(op))
    return hpc::sourceNameOf(definitionUsedBy(op, symbols)).starts_with("HPCM::");
  return isa<hpc::LaunchOp>(op) || hpc::apiFunctionOf(op);
}

/// Leaves only the ops that are read, each with operands that stand for any value of their type.
/// Returns whether there are any.
bool reduce(Region &body, SymbolTable &symbols) {
  std::vector<Operation *> kept;
  body.walk([&](Operation *op) {
    if (isReadInHostCode(op, symbols))
      kept.push_back(op);
  });
  if (body.empty())
    return false;
  Block &block = body.front();
  Block dropped;
  dropped.getOperations().splice(dropped.end(), block.getOperations());
  auto builder = OpBuilder::atBlockEnd(&block);
  llvm::DenseMap<Type, Value> standIns;
  for (Operation *op : kept) {
    for (OpOperand &operand : op->getOpOperands()) {
      Type type = operand.get().getType();
      Value &standIn = standIns[type];
      if (!standIn)
        standIn = hpc::OpaqueOp::create(builder, builder.getUnknownLoc(), type, "value",
                                        hpc::OpaqueEffects::none, ValueRange())
                      .getResult();
      operand.set(standIn);
    }
    op->moveBefore(&block, block.end());
  }
  return !kept.empty();
}

/// Only a search for changes reads this part of a location, and it is the largest.
Location withoutHistory(Location location) {
  auto text = dyn_cast<hpc::TextLoc>(location);
  if (!text)
    return location;
  return hpc::TextLoc::get(text.getContext(), text.getFile(), text.getLine(), text.getColumn(),
                           text.getSpan(), text.getMarks(), /*digest=*/0, /*operands=*/{});
}

void summarize(hpc::UnitOp unit) {
  SymbolTable symbols(unit);
  Definitions needed;
  for (hpc::KernelOp kernel : unit.getOps<hpc::KernelOp>())
    needed.insert(kernel);
  addDefinitionsUsed(needed, symbols);
  std::vector<Operation *> definitions;
  for (Operation &op : unit.getOps())
    if (isa<hpc::FuncOp, hpc::GlobalOp>(op) && !needed.contains(&op))
      definitions.push_back(&op);
  for (Operation *definition : definitions)
    if (reduce(definition->getRegion(0), symbols))
      needed.insert(definition);
  addDefinitionsUsed(needed, symbols);
  for (Operation *definition : definitions)
    if (!needed.contains(definition))
      definition->erase();
  unit->walk([](Operation *op) { op->setLoc(withoutHistory(op->getLoc())); });
  unit->setAttr(hpc::summaryAttribute, UnitAttr::get(unit.getContext()));
}

struct Summarize : PassWrapper<Summarize, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(Summarize)

  StringRef getArgument() const override { return "hpc-summarize"; }
  StringRef getDescription() const override { return "Keep only the ops that a migration reads"; }

  void runOnOperation() override {
    llvm::for_each(getOperation().getOps<hpc::UnitOp>(), summarize);
  }
};

} // namespace

std::unique_ptr<Pass> createSummarizePass() { return std::make_unique<Summarize>(); }

} // namespace hpcm
