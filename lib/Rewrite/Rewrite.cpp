#include "hpcm/Rewrite/Rewrite.h"

#include "SourceFile.h"
#include "hpcm/Tokens/CxxBindings.h"
#include "hpcm/Tokens/ForeignCode.h"
#include "hpcm/Tokens/TextureReferences.h"

using namespace mlir;

namespace hpcm {
namespace rewrite {
namespace {

/// Spans mean something only in the text that they were taken from.
llvm::Error attachModule(ModuleOp module, Sources &sources) {
  for (hpc::UnitOp unit : module.getOps<hpc::UnitOp>()) {
    for (hpc::FileOp reading : unit.getOps<hpc::FileOp>()) {
      auto file = sources.files.find(reading.getPath());
      if (file == sources.files.end() ||
          hpc::checksumOf(file->second.text) != reading.getChecksum())
        return llvm::createStringError(reading.getPath() +
                                       ": the module was read from another version of this file");
      file->second.readings.push_back(reading);
    }
  }

  Operation *stray = nullptr;
  auto isValid = [&](Attribute attribute) {
    auto span = dyn_cast_or_null<hpc::SpanAttr>(attribute);
    if (!span)
      return true;
    auto file = sources.files.find(span.getFile().getValue());
    return file != sources.files.end() && span.getBegin() <= span.getEnd() &&
           span.getEnd() <= file->second.text.size();
  };
  auto hasValidSpan = [&](Attribute location) {
    auto text = dyn_cast<hpc::TextLoc>(location);
    return !text || isValid(text.getSpan());
  };
  module->walk([&](Operation *op) {
    hpc::TextLoc text = hpc::textOf(op);
    if (text &&
        !(hasValidSpan(text) && (!text.getMarks() || llvm::all_of(text.getMarks(), isValid)) &&
          (!text.getOperands() || llvm::all_of(text.getOperands(), hasValidSpan))))
      stray = op;
  });
  return stray ? errorAt(stray->getLoc(), "this op has a span outside the tree's sources")
               : llvm::Error::success();
}

FileStatus statusOf(const SourceFile &file, bool changed, const Diagnostics &diagnostics) {
  auto parsedWhole = [](hpc::FileOp reading) { return !reading.getParentOp().getIncomplete(); };
  auto failed = [&](hpc::FileOp reading) {
    hpc::UnitOp unit = reading.getParentOp();
    auto isParseError = [](hpc::ProblemOp problem) { return problem.getId() == "parse-error"; };
    return !parsedWhole(reading) && (!unit->hasAttr(hpc::lacksLibraryAttribute) ||
                                     llvm::any_of(unit.getOps<hpc::ProblemOp>(), isParseError));
  };
  auto failedAsMainFile = [&](hpc::FileOp reading) {
    return failed(reading) && reading.getParentOp().getFile() == reading.getPath();
  };
  if (diagnostics.hasBlockerIn(file.report.path) || llvm::any_of(file.readings, failedAsMainFile))
    return FileStatus::Incomplete;
  if (!changed)
    return FileStatus::Unchanged;
  if (llvm::any_of(file.readings, parsedWhole))
    return FileStatus::Migrated;
  return llvm::any_of(file.readings, failed) ? FileStatus::Incomplete : FileStatus::Renamed;
}

std::string withLineDirective(StringRef text, StringRef preamble, StringRef master) {
  std::string result = text.consume_front("\xEF\xBB\xBF") ? "\xEF\xBB\xBF" : "";
  result += preamble.str() + "#line 1 \"";
  llvm::raw_string_ostream(result).write_escaped(master) << "\"\n" << text;
  return result;
}

} // namespace
} // namespace rewrite

llvm::Expected<RewrittenSources> rewriteSources(ModuleOp module, const FileContents &contents,
                                                const RewriteOptions &options,
                                                Diagnostics &diagnostics) {
  using namespace rewrite;
  Sources sources{{}, diagnostics, usesCxxBindings(contents)};
  for (const auto &[path, text] : contents)
    sources.files.try_emplace(path, path, text);

  if (llvm::Error error = attachModule(module, sources))
    return error;
  for (auto &[path, file] : sources.files)
    file.isHipOnly = file.readings.empty() && findHipOnlyInclude(file.text);
  if (llvm::Error error = printCallNames(module, sources))
    return error;
  if (sources.usesCxxBindings)
    countBindingCalls(module, sources);
  settleLookAlikes(module, sources);
  convertLaunches(module, sources);
  TextureReferences textures(contents);
  for (auto &[path, file] : sources.files) {
    if (file.isHipOnly) {
      renameTokens(file, sources);
      continue;
    }
    convertDynamicShared(file, diagnostics);
    for (const Edit &edit : textures.convert(file.tokens)) {
      file.edit(edit.begin, edit.end, edit.text);
      ++file.report.renamedTokens;
    }
    unquoteSymbols(file);
    renameTokens(file, sources);
  }
  if (llvm::Error error = printChanges(module, sources))
    return error;
  for (auto &[path, file] : sources.files)
    convertInlinePtx(file);
  convertWideShifts(module, sources);
  writeWarpSync(module, sources, options.onCpu);
  printAdvice(module, sources, !options.masterCopy.empty());
  if (options.checkpoints)
    if (llvm::Error error =
            printCheckpoints(*options.checkpoints, sources, !options.masterCopy.empty()))
      return error;

  RewrittenSources result;
  for (auto &[path, file] : sources.files) {
    std::string text = file.render();
    file.report.status = statusOf(file, text != file.text, diagnostics);
    result.files.push_back(file.report);
    if (!options.masterCopy.empty() && (text != file.text || !file.readings.empty()))
      text = withLineDirective(file.renderOnSameLines(), file.preamble,
                               options.masterCopy + "/" + path);
    if (text != file.text)
      result.contents[path] = std::move(text);
  }
  return result;
}

} // namespace hpcm
