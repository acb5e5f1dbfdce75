#include "hpcm/Dialect/Anchors.h"
#include "hpcm/Rewrite/Rewrite.h"
#include "hpcm/Tokens/Tokens.h"

using namespace mlir;

namespace hpcm {

/// What turns the rest of a kernel's body into the body of a loop over threads. The parameters hide
/// the thread-local indices, so that the compiler sees plain locals.
static std::string loopOpening(hpc::CpuForm form) {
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

std::string rewriteLoopForms(hpc::UnitOp unit, StringRef text) {
  // The instantiations of a template share one body, which takes the form that suits them all.
  std::map<std::pair<unsigned, unsigned>, hpc::CpuForm> bodies;
  for (hpc::KernelOp kernel : unit.getOps<hpc::KernelOp>()) {
    hpc::SpanAttr open = hpc::markOf(kernel, 0), close = hpc::markOf(kernel, 1);
    if (!open || !close)
      continue;
    hpc::CpuForm form =
        hpc::symbolizeCpuForm(kernel.getCpuForm().value_or("")).value_or(hpc::CpuForm::fibers);
    hpc::CpuForm &shared =
        bodies.try_emplace({open.getEnd(), close.getBegin()}, form).first->second;
    shared = std::max(shared, form);
  }

  std::vector<Edit> edits;
  for (auto [body, form] : bodies) {
    if (form == hpc::CpuForm::fibers)
      continue;
    edits.push_back({body.first, body.first, loopOpening(form)});
    edits.push_back({body.second, body.second, "}); "});
  }
  if (auto casts = unit->getAttrOfType<ArrayAttr>(hpc::castKernelsAttribute))
    for (hpc::SpanAttr kernel : casts.getAsRange<hpc::SpanAttr>()) {
      edits.push_back({kernel.getBegin(), kernel.getBegin(), " ::hpcm::cpu::keepSignature("});
      edits.push_back({kernel.getEnd(), kernel.getEnd(), ")"});
    }
  // An opening starts with a space, so it stays before its closing even in an empty body.
  llvm::sort(edits);
  return applyEdits(text, edits);
}

} // namespace hpcm
