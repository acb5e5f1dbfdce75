#include "hpcm/Analysis/KernelFacts.h"
#include "hpcm/Dialect/Anchors.h"
#include "hpcm/Transforms/Passes.h"

using namespace mlir;

namespace hpcm {
namespace {

std::pair<hpc::CpuForm, std::string> chooseForm(const KernelFacts &facts) {
  if (!facts.outOfSight.empty())
    return {hpc::CpuForm::fibers, facts.outOfSight};
  if (!facts.cooperates.empty())
    return {hpc::CpuForm::blocks, facts.cooperates};
  if (!facts.publishesIndices.empty())
    return {hpc::CpuForm::published, facts.publishesIndices};
  // Apart from these, CUDA gives threads no order, so a program cannot rely on one.
  if (!facts.mayDepend.empty())
    return {hpc::CpuForm::serial, facts.mayDepend};
  return {hpc::CpuForm::simd, ""};
}

struct ChooseCpuForms : PassWrapper<ChooseCpuForms, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ChooseCpuForms)

  StringRef getArgument() const override { return "hpc-choose-cpu-forms"; }
  StringRef getDescription() const override { return "Choose how each kernel runs on a CPU"; }

  void runOnOperation() override {
    for (hpc::UnitOp unit : getOperation().getOps<hpc::UnitOp>()) {
      // Missing ops could hide a barrier.
      if (unit.getIncomplete())
        continue;
      SymbolTable symbols(unit);
      for (hpc::KernelOp kernel : unit.getOps<hpc::KernelOp>()) {
        if (kernel.isExternal())
          continue;
        auto [form, reason] = chooseForm(KernelFacts(kernel, symbols));
        kernel.setCpuForm(hpc::stringifyCpuForm(form));
        kernel.setCpuReason(reason.empty() ? std::nullopt : std::optional<StringRef>(reason));
      }
    }
  }
};

} // namespace

std::unique_ptr<Pass> createChooseCpuFormsPass() { return std::make_unique<ChooseCpuForms>(); }

} // namespace hpcm
