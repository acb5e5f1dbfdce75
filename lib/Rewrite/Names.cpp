// The names that ops decide: those of calls, pasted fragments and look-alikes.

#include "SourceFile.h"

using namespace mlir;

namespace hpcm::rewrite {

llvm::Error printCallNames(ModuleOp module, Sources &sources) {
  std::vector<Operation *> calls;
  module->walk([&](Operation *op) {
    if (hpc::apiFunctionOf(op) && hpc::textOf(op))
      calls.push_back(op);
  });

  llvm::DenseMap<hpc::SpanAttr, const api::Name *> printed;
  std::set<std::pair<Place, StringRef>> counted;
  for (Operation *call : calls) {
    const api::Name *function = hpc::apiFunctionOf(call);
    Place place = hpc::placeOf(call->getLoc());
    bool wasLegacy = function->isRenamed();
    // A pasted name has no mark: its fragment is renamed instead.
    if (hpc::SpanAttr name = hpc::markOf(call, 0)) {
      if (const api::Name *other = printed.try_emplace(name, function).first->second;
          other != function)
        return errorAt(call->getLoc(), "the ops of this call disagree on its name: '" +
                                           other->legacy + "' and '" + function->legacy + "'");
      SourceFile &file = sources.fileOf(name);
      std::optional<size_t> token = file.tokenAt(name.getBegin());
      if (!token)
        return errorAt(call->getLoc(), "the mark of this call is at no token");
      wasLegacy &= file.tokens[*token].text != function->replacement;
      file.replaceToken(*token, function->replacement);
      place = file.placeOf(*token);
    } else {
      wasLegacy &=
          llvm::any_of(call->getParentOfType<hpc::UnitOp>().getOps<hpc::PasteOp>(),
                       [&](hpc::PasteOp paste) { return paste.getMade() == function->legacy; });
    }
    auto file = sources.files.find(place.file);
    if (wasLegacy && file != sources.files.end() && counted.emplace(place, function->legacy).second)
      ++file->second.report.calls[function->legacy.str()];
  }
  return llvm::Error::success();
}

void countBindingCalls(ModuleOp module, Sources &sources) {
  SymbolTableCollection symbols;
  std::set<std::pair<Place, std::string>> counted;
  module->walk([&](hpc::CallOp call) {
    Operation *callee = symbols.lookupNearestSymbolFrom(call, call.getCalleeAttr());
    StringRef name = hpc::sourceNameOf(callee);
    Place place = hpc::placeOf(call.getLoc());
    auto file = sources.files.find(place.file);
    if (file == sources.files.end() || !name.consume_front("HPCM::"))
      return;
    // Constructors and conversions only pass handles on.
    bool communicates = false;
    callee->walk([&](Operation *op) { communicates |= hpc::apiFunctionOf(op) != nullptr; });
    if (communicates && counted.emplace(place, name).second)
      ++file->second.report.calls["MPI::" + name.str()];
  });
}

static void settleFragment(hpc::SpanAttr span, ArrayRef<hpc::PasteOp> pastes, Sources &sources) {
  SourceFile &file = sources.fileOf(span);
  std::optional<size_t> token = file.tokenAt(span.getBegin());
  if (!token)
    return;
  StringRef fragment = file.tokens[*token].text;
  auto needs = [&](hpc::PasteOp paste) {
    const api::Name *name = api::findLegacy(paste.getMade());
    return name && name->isRenamed() ? api::renameFragment(fragment, *name) : fragment.str();
  };

  hpc::PasteOp first = pastes.front();
  std::string replacement = needs(first), problem;
  for (hpc::PasteOp paste : pastes) {
    if (needs(paste).empty())
      problem = ("makes '" + paste.getMade() + "', but does not hold its whole prefix").str();
    else if (needs(paste) != replacement && problem.empty())
      problem = ("makes both '" + first.getMade() + "' and '" + paste.getMade() +
                 "', and only one of them is to be renamed")
                    .str();
  }
  if (!problem.empty()) {
    sources.diagnostics.add({file.placeOf(*token), Severity::Blocker, "pasted-name",
                             "pasting '" + fragment.str() + "' " + problem +
                                 "; write the MPI or CUDA name out where it is used"});
    replacement = fragment;
  }
  file.replaceToken(*token, replacement);
  file.report.renamedTokens += replacement != fragment;
}

void settleLookAlikes(ModuleOp module, Sources &sources) {
  llvm::MapVector<hpc::SpanAttr, SmallVector<hpc::PasteOp>> fragments;
  for (hpc::UnitOp unit : module.getOps<hpc::UnitOp>()) {
    for (hpc::PasteOp paste : unit.getOps<hpc::PasteOp>())
      if (hpc::SpanAttr span = hpc::spanOf(paste))
        fragments[span].push_back(paste);
    for (hpc::KeepOp keep : unit.getOps<hpc::KeepOp>())
      if (hpc::SpanAttr span = hpc::spanOf(keep))
        if (std::optional<size_t> token = sources.fileOf(span).tokenAt(span.getBegin()))
          sources.fileOf(span).settle(*token);
  }
  for (auto &[span, pastes] : fragments)
    settleFragment(span, pastes, sources);
}

} // namespace hpcm::rewrite
