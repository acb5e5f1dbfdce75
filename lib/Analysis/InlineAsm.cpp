#include "hpcm/Analysis/Checks.h"
#include "hpcm/Analysis/KernelFacts.h"
#include "hpcm/Dialect/Anchors.h"
#include "hpcm/Tokens/InlinePtx.h"

using namespace mlir;

namespace hpcm {

static bool willBeTranslated(hpc::OpaqueOp op, const FileContents &sources) {
  hpc::SpanAttr keyword = hpc::markOf(op, 0);
  auto file = keyword ? sources.find(keyword.getFile().str()) : sources.end();
  if (file == sources.end())
    return false;
  std::vector<Token> tokens = tokenize(file->second);
  return llvm::any_of(findAsmStatements(tokens), [&](const AsmStatement &statement) {
    return tokens[statement.keyword].end() == keyword.getEnd() &&
           translatePtx(tokens, statement, [](unsigned, unsigned) { return std::string(); });
  });
}

void checkInlineAsm(hpc::UnitOp unit, const FileContents &sources, Severity severity,
                    Diagnostics &diagnostics) {
  // The device's side has the text that kernels run.
  if (unit.getSide() == hpc::Side::host)
    return;
  SymbolTable symbols(unit);
  llvm::SetVector<Operation *> functions;
  for (hpc::KernelOp kernel : unit.getOps<hpc::KernelOp>())
    functions.insert_range(KernelFacts(kernel, symbols).functions);
  for (Operation *function : functions)
    function->walk([&](hpc::OpaqueOp op) {
      Place place = hpc::placeOf(op.getLoc());
      if (op.getConstruct() == "asm" && !StringRef(place.file).starts_with("/") &&
          !willBeTranslated(op, sources))
        diagnostics.add(
            {place, severity, "inline-asm",
             "this inline PTX cannot run on cpu or hip; use the matching CUDA intrinsic, or keep "
             "it under '#ifdef HPCM_DEVICE_CUDA' with plain code in the other branch"});
    });
}

} // namespace hpcm
