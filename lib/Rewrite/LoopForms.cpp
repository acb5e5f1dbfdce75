// Gives each kernel of a preprocessed unit its form. The instantiations of a template share one
// text, which takes a form that suits them all.
#include "BlockForm.h"
#include "StatementText.h"

#include "hpcm/Analysis/JoinableBlocks.h"
#include "hpcm/Rewrite/Rewrite.h"

using namespace mlir;

namespace hpcm {
namespace {

using rewrite::BlockForm;
using Instances = SmallVector<FunctionOpInterface, 1>;

/// What turns the rest of a kernel's body into the body of a loop over threads. The parameters hide
/// the thread-local indices, so that the compiler sees plain locals.
std::string loopOpening(hpc::CpuForm form) {
  StringRef parameters = form == hpc::CpuForm::published
                             ? "::uint3, ::uint3, ::dim3, ::dim3"
                             : "__attribute__((unused)) const ::uint3 threadIdx, "
                               "__attribute__((unused)) const ::uint3 blockIdx, "
                               "__attribute__((unused)) const ::dim3 blockDim, "
                               "__attribute__((unused)) const ::dim3 gridDim";
  return (" ::hpcm::cpu::threadLoop<::hpcm::cpu::Form::" + stringifyEnum(form) + ">([=](" +
          parameters + ") mutable __attribute__((always_inline)) -> void {")
      .str();
}

/// A form, or why there is none.
struct Attempt {
  BlockForm form;
  std::string refusal;
  bool hasPrivateAtomics = false;
};

class FormChooser {
public:
  FormChooser(hpc::UnitOp unit, StringRef text)
      : text(text), symbols(unit), longLoops(findLongLoops(unit)) {
    if (auto casts = unit->getAttrOfType<ArrayAttr>(hpc::castKernelsAttribute))
      for (hpc::SpanAttr kernel : casts.getAsRange<hpc::SpanAttr>()) {
        edits.push_back({kernel.getBegin(), kernel.getBegin(), " ::hpcm::cpu::keepSignature("});
        edits.push_back({kernel.getEnd(), kernel.getEnd(), ")"});
      }
    for (auto function : unit.getOps<FunctionOpInterface>())
      if (hpc::markOf(function, 0) && hpc::markOf(function, 1))
        bodies[hpc::markOf(function, 0).getBegin()].push_back(function);
  }

  std::string run(CpuForms forms, Diagnostics &remarks) {
    for (const auto &[offset, instances] : bodies)
      if (isa<hpc::KernelOp>(instances.front()))
        remarks.add({hpc::placeOf(instances.front()->getLoc()), Severity::Remark, "cpu-form",
                     ("'" + hpc::sourceNameOf(instances.front()).split('<').first + "' runs as " +
                      choose(instances, forms))
                         .str()});
    for (const auto &[end, twin] : twins)
      if (twin.refusal.empty())
        edits.push_back({end, end, twin.form.text + rewrite::lineMarkerAt(text, end, false)});
    // An opening starts with a space, so it stays before its closing even in an empty body.
    llvm::sort(edits);
    return applyEdits(text, edits);
  }

private:
  /// Returns the form in words.
  std::string choose(const Instances &instances, CpuForms forms) {
    hpc::CpuForm form = hpc::CpuForm::simd;
    std::string reason;
    for (hpc::KernelOp kernel : llvm::map_range(instances, llvm::CastTo<hpc::KernelOp>)) {
      const hpc::CpuForm own =
          hpc::symbolizeCpuForm(kernel.getCpuForm().value_or("")).value_or(hpc::CpuForm::fibers);
      if (own > form)
        reason = kernel.getCpuReason().value_or("is in a file that Clang cannot parse");
      form = std::max(form, own);
    }
    // What is left if the block form fails.
    if (form == hpc::CpuForm::blocks)
      form = hpc::CpuForm::fibers;
    if (forms == CpuForms::Fibers)
      return "fibers, as asked";

    const unsigned begin = hpc::markOf(instances.front(), 0).getEnd();
    const unsigned end = hpc::markOf(instances.front(), 1).getBegin();
    if (forms == CpuForms::Blocks &&
        cast<hpc::KernelOp>(static_cast<Operation *>(instances.front())).getCpuForm()) {
      const Attempt attempt = attemptAll(instances);
      const bool cooperates = form == hpc::CpuForm::fibers;
      if (attempt.refusal.empty() &&
          (cooperates || attempt.form.hasVectorLoop || attempt.hasPrivateAtomics)) {
        edits.push_back({begin, end, attempt.form.text + rewrite::lineMarkerAt(text, end, false)});
        return attempt.form.hasVectorLoop ? "blocks, with vector loops" : "blocks";
      }
      reason = cooperates ? attempt.refusal : reason;
    }
    if (form != hpc::CpuForm::fibers) {
      edits.push_back({begin, begin, loopOpening(form)});
      edits.push_back({end, end, "}); "});
    }
    return stringifyEnum(form).str() + (reason.empty() ? "" : ": it " + reason);
  }

  Attempt attemptAll(const Instances &instances) {
    Attempt first;
    for (const bool optimizes : {true, false}) {
      first = attempt(instances.front(), optimizes);
      for (FunctionOpInterface other : llvm::drop_begin(instances)) {
        if (!first.refusal.empty())
          break;
        if (const Attempt next = attempt(other, optimizes); next.form.text != first.form.text)
          first.refusal =
              next.refusal.empty() ? "has instantiations that need different loops" : next.refusal;
      }
      if (first.refusal.empty())
        break;
    }
    return first;
  }

  Attempt attempt(FunctionOpInterface function, bool optimizes) {
    EffectAnalysis effects(symbols);
    std::optional<PrivateAtomics> atomics;
    bool joinsBlocks = false;
    if (auto kernel = dyn_cast<hpc::KernelOp>(*function)) {
      const KernelFacts facts(kernel, symbols);
      if (!facts.outOfSight.empty())
        return {{}, facts.outOfSight};
      atomics.emplace(kernel, facts, effects);
      effects.harmless.insert_range(atomics->single);
      joinsBlocks = optimizes && hasJoinableBlocks(kernel, facts, effects);
    }
    BlockPlan plan(function, effects, optimizes, longLoops);
    plan.joinsBlocks = joinsBlocks;
    Attempt made;
    if (plan.refusal.empty())
      made.form = rewrite::printBlockForm(plan, atomics ? &*atomics : nullptr, text);
    if (!plan.refusal.empty())
      return {{},
              plan.refusal + " at line " +
                  std::to_string(hpc::placeOf(plan.refusedAt->getLoc()).line)};
    made.hasPrivateAtomics = atomics && !(atomics->targets.empty() && atomics->plain.empty());
    for (hpc::FuncOp callee : made.form.callees)
      if (const std::string &refusal = twinOf(callee, effects).refusal; !refusal.empty())
        return {{}, ("calls '" + callee.getSourceName() + "', which " + refusal).str()};
    return made;
  }

  const Attempt &twinOf(hpc::FuncOp function, EffectAnalysis &effects) {
    const unsigned end = hpc::markOf(function, 1).getEnd();
    if (!twins.contains(end))
      twins[end] = attemptAll(llvm::filter_to_vector<1>(
          bodies[hpc::markOf(function, 0).getBegin()],
          [&](FunctionOpInterface each) { return effects.of(each).synchronizes; }));
    return twins[end];
  }

  StringRef text;
  SymbolTable symbols;
  DenseSet<unsigned> longLoops;
  /// By where each body starts.
  std::map<unsigned, Instances> bodies;
  /// Of the device functions that wait, by where each function ends.
  std::map<unsigned, Attempt> twins;
  std::vector<Edit> edits;
};

} // namespace

std::string rewriteLoopForms(hpc::UnitOp unit, StringRef text, CpuForms forms,
                             Diagnostics &remarks) {
  return FormChooser(unit, text).run(forms, remarks);
}

} // namespace hpcm
