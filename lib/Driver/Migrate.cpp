#include "hpcm/Driver/Driver.h"

#include "ReadTree.h"
#include "hpcm/Analysis/Checks.h"
#include "hpcm/Dialect/Anchors.h"
#include "hpcm/Dialect/SourceFacts.h"
#include "hpcm/Rewrite/Rewrite.h"
#include "hpcm/Tokens/ForeignCode.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace hpcm {
namespace {

std::vector<KernelReport> describeKernels(mlir::ModuleOp module) {
  // A kernel in a header is in many units, and is only as fast as its slowest form.
  std::map<std::pair<Place, StringRef>, std::pair<hpc::CpuForm, StringRef>> kernels;
  module->walk([&](hpc::KernelOp kernel) {
    if (!kernel.getCpuForm())
      return;
    std::pair form(*hpc::symbolizeCpuForm(*kernel.getCpuForm()),
                   kernel.getCpuReason().value_or(""));
    auto &known = kernels[{hpc::placeOf(kernel.getLoc()), kernel.getSourceName()}];
    known = std::max(known, form);
  });
  std::vector<KernelReport> reports;
  for (const auto &[kernel, form] : kernels) {
    bool isLoop = form.first == hpc::CpuForm::serial || form.first == hpc::CpuForm::published;
    StringRef name = isLoop ? "loop" : stringifyEnum(form.first);
    reports.push_back({kernel.second.str(), kernel.first, name.str(), form.second.str()});
  }
  return reports;
}

void printSummary(const Report &report, StringRef output) {
  unsigned changed = 0, incomplete = 0, calls = 0, launches = 0;
  for (const FileReport &file : report.files) {
    if (file.status == FileStatus::Incomplete) {
      ++incomplete;
      continue;
    }
    changed += file.status != FileStatus::Unchanged;
    launches += file.launches;
    for (const auto &[name, count] : file.calls)
      calls += count;
  }
  auto counted = [](unsigned count, StringRef one, StringRef many) {
    return std::to_string(count) + " " + (count == 1 ? one : many).str();
  };
  outs() << "Migrated " << counted(changed, "file", "files") << " ("
         << counted(calls, "call", "calls") << ", " << counted(launches, "launch", "launches")
         << ") to " << output;
  if (incomplete)
    outs() << "; " << counted(incomplete, "file needs", "files need") << " attention";
  outs() << '\n';
}

using Result = MigrateOptions::Result;

class Migration : ReadTree {
public:
  using ReadTree::ReadTree;

  Expected<Outcome> run() {
    Error error = read();
    if (!error && readsWholeProgram() && any_of(tree.files, isFortran))
      session.module()->setAttr(hpc::foreignCallersAttribute,
                                mlir::UnitAttr::get(session.module().getContext()));
    if (!error)
      error = options.result == Result::Module ? printModule() : writeOutput();
    error = joinErrors(std::move(error), publishDiagnostics());
    if (error)
      return error;
    if (options.result == Result::Tree)
      printSummary(report, options.output);
    return diagnostics.hasBlocker() ? Outcome::NeedsAttention : Outcome::Done;
  }

private:
  bool readsWholeProgram() const { return options.optimizes || options.checkpoint; }

  void remarkOnForeignCode() {
    for (const auto &[path, text] : sources)
      for (auto [model, offset] : findForeignCode(text))
        diagnostics.add({hpc::placeAt(path, text, offset), Severity::Remark, "passed-through",
                         "this file's " + model.str() +
                             " code is left as it is, and needs its own compiler support or "
                             "library whatever HPCM_DEVICE is"});
  }

  Error printModule() {
    session.module()->print(outs(), mlir::OpPrintingFlags().enableDebugInfo().assumeVerified());
    return Error::success();
  }

  void checkForDevices() {
    Severity severity = severityOn("cpu");
    for (hpc::UnitOp unit : session.module().getOps<hpc::UnitOp>()) {
      checkSplitWarp(unit, severityOn("hip"), diagnostics);
      checkNotOnHip(unit, severityOn("hip"), diagnostics);
      checkInlineAsm(unit, sources, std::max(severity, severityOn("hip")), diagnostics);
      checkCudaArch(unit, sources, severity, diagnostics);
    }
  }

  Error writeOutput() {
    std::optional<CheckpointPlan> checkpoints;
    if (options.checkpoint)
      if (Error error = planCheckpoints(session.module(), sources, *options.checkpoint, diagnostics)
                            .moveInto(checkpoints))
        return error;
    if (Error error = options.optimizes ? session.optimize() : Error::success())
      return error;
    // A module that was read from a file may hold changes, which only its whole units show.
    if (Error error = readsWholeProgram() && options.moduleFile.empty() ? session.summarize()
                                                                        : Error::success())
      return error;
    if (Error error = session.runPasses())
      return error;
    checkForDevices();
    remarkOnForeignCode();
    Expected<RewrittenSources> rewritten =
        rewriteSources(session.module(), sources,
                       {severityOn("cpu"), options.isPreBuild ? tree.root : "",
                        checkpoints ? &*checkpoints : nullptr},
                       diagnostics);
    if (!rewritten)
      return rewritten.takeError();
    if (servesOwnBuild())
      std::erase_if(tree.files, [&](const TreeFile &file) {
        return !sources.contains(file.path) &&
               sys::fs::is_regular_file(tree.root + "/" + file.path) &&
               !sys::fs::is_symlink_file(tree.root + "/" + file.path);
      });
    Expected<FileContents> buildFiles = convertBuildFiles(tree, diagnostics);
    if (!buildFiles)
      return buildFiles.takeError();

    report = {options.backEnds, rewritten->files, describeKernels(session.module()), tree.leftOut};
    reportOptimizations();
    if (checkpoints)
      report.checkpoint = checkpoints->report;
    for (const TreeFile &file : tree.files)
      if (!sources.contains(file.path))
        reportOtherFile(file, buildFiles->contains(file.path));
    FileContents contents = std::move(rewritten->contents);
    contents.merge(*buildFiles);
    if (options.result == Result::Patch) {
      Expected<std::string> patch = renderPatch(tree, contents);
      if (patch)
        outs() << *patch;
      return patch.takeError();
    }
    if (Error error = addDiffs(contents))
      return error;
    completeDiagnostics();
    if (checkpoints && !options.isPreBuild)
      contents[checkpointSumsFile.str()] = listSums(*checkpoints, contents);
    contents["hpcm-report.json"] = renderJson(report, diagnostics);
    contents["hpcm-report.html"] = renderHtml(report, diagnostics);
    return writeTree(tree, contents, options.output);
  }

  std::string listSums(const CheckpointPlan &plan, const FileContents &changed) const {
    std::string sums;
    for (const std::string &path : make_first_range(plan.files))
      sums += hpc::checksumOf((changed.contains(path) ? changed : sources).at(path)) + " " + path +
              "\n";
    return sums;
  }

  void reportOptimizations() {
    for (hpc::AdviceOp advice : session.module().getOps<hpc::AdviceOp>()) {
      const bool isApplied = advice.getKind() == hpc::AdviceKind::applied;
      if (!isApplied && advice.getKind() != hpc::AdviceKind::refused)
        continue;
      const OptimizationReport &entry = report.optimizations.emplace_back(
          hpc::placeOf(advice.getLoc()), advice.getSubject().value_or("").str(), isApplied,
          advice.getText().str());
      // What stops them all has no line.
      if (isApplied || !entry.place.line)
        diagnostics.add({entry.place, isApplied ? Severity::Remark : Severity::Warning,
                         isApplied ? entry.id : "not-optimized", entry.message});
    }
    sort(report.optimizations, [](const auto &first, const auto &second) {
      return std::tie(first.place, first.id, first.message) <
             std::tie(second.place, second.id, second.message);
    });
  }

  Error addDiffs(const FileContents &contents) {
    for (FileReport &file : report.files) {
      auto changed = contents.find(file.path);
      if (changed == contents.end())
        continue;
      if (Error error = readSource(file.path))
        return error;
      file.diff = renderHunks(sources[file.path], changed->second);
    }
    return Error::success();
  }

  void reportOtherFile(const TreeFile &file, bool converted) {
    bool blocked = diagnostics.hasBlockerIn(file.path);
    FileReport entry;
    entry.path = file.path;
    entry.status = blocked     ? FileStatus::Incomplete
                   : converted ? FileStatus::Migrated
                               : FileStatus::Unchanged;
    if (blocked || converted || file.kind == FileKind::Makefile || file.kind == FileKind::CMake)
      report.files.push_back(entry);
  }

  Report report;
};

} // namespace

Expected<Outcome> migrate(const MigrateOptions &options) {
  Expected<SourceTree> tree = scanSources(options);
  if (!tree)
    return tree.takeError();
  return Migration(options, std::move(*tree)).run();
}

} // namespace hpcm
