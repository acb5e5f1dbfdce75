#include "hpcm/Driver/Driver.h"

#include "Session.h"
#include "hpcm/Analysis/Checks.h"
#include "hpcm/Dialect/Anchors.h"
#include "hpcm/Rewrite/Rewrite.h"

#include "llvm/Support/FileSystem.h"

using namespace llvm;

namespace hpcm {

Expected<Outcome> lowerForCpu(const LowerOptions &options) {
  CpuForms forms = CpuForms::Blocks;
  if (options.forms == "loops" || options.forms == "fibers")
    forms = options.forms == "loops" ? CpuForms::Loops : CpuForms::Fibers;
  else if (options.forms != "blocks")
    return createStringError("--forms is '" + options.forms +
                             "'; it must be blocks, loops or fibers");
  Expected<std::string> text = readText(options.input);
  if (!text)
    return text.takeError();
  SmallString<128> path;
  if (std::error_code error = sys::fs::real_path(options.input, path))
    return createFileError(options.input, error);

  Expected<HeaderFolders> headers = headersUnder(options.prefix);
  if (!headers)
    return headers.takeError();

  Session session;
  lowerKernels(path, *text, options.flags, *headers, session.module());
  if (Error error = session.verify())
    return error;
  if (Error error = session.runPasses())
    return error;

  auto unit = *session.module().getOps<hpc::UnitOp>().begin();
  Diagnostics diagnostics;
  checkWarpSynchronous(unit, Severity::Blocker, diagnostics);
  checkInlineAsm(unit, {}, Severity::Blocker, diagnostics);
  // An error here need not be one for the host compiler, which has the last word.
  if (auto problems = unit.getOps<hpc::ProblemOp>(); unit.getIncomplete() && !problems.empty()) {
    hpc::ProblemOp first = *problems.begin();
    diagnostics.add({hpc::placeOf(first.getLoc()), Severity::Remark, "cpu-fibers",
                     "this file's kernels run on fibers, because Clang " +
                         first.getMessage().rsplit(';').first.str()});
  }
  diagnostics.print(errs(), "");
  if (diagnostics.hasBlocker())
    return Outcome::NeedsAttention;

  Diagnostics remarks;
  const std::string lowered = rewriteLoopForms(unit, *text, forms, remarks);
  if (options.explains)
    remarks.print(errs(), "");
  if (Error error = writeToOutput(options.output, [&](raw_ostream &stream) {
        stream << lowered;
        return Error::success();
      }))
    return error;
  return Outcome::Done;
}

} // namespace hpcm
