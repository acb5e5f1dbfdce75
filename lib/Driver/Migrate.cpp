#include "hpcm/Driver/Driver.h"

#include "Parse.h"
#include "hpcm/Analysis/Checks.h"
#include "hpcm/Dialect/Anchors.h"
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

class Migration {
public:
  Migration(const MigrateOptions &options, SourceTree tree)
      : options(options), tree(std::move(tree)) {}

  Expected<Outcome> run() {
    Error error = buildModule();
    if (!error)
      error = options.result == Result::Module ? printModule() : writeOutput();
    // Places are shown as the user would type them.
    diagnostics.print(errs(), sys::fs::is_directory(options.source)
                                  ? StringRef(options.source)
                                  : sys::path::parent_path(options.source));
    if (error)
      return error;
    if (options.result == Result::Tree)
      printSummary(report, options.output);
    return diagnostics.hasBlocker() ? Outcome::NeedsAttention : Outcome::Done;
  }

private:
  /// Of code that fails only on one back end.
  Severity severityOn(StringRef backEnd) const {
    return is_contained(options.backEnds, backEnd) ? Severity::Blocker : Severity::Warning;
  }

  Severity severityOf(hpc::ProblemOp problem) const {
    if (problem->hasAttr(hpc::worksOnCudaAttribute) || problem.getId() == "cuda-only")
      return std::max(severityOn("cpu"), severityOn("hip"));
    return problem.getOnlyOnUcx() ? severityOn("ucx") : Severity::Blocker;
  }

  void remarkOnForeignCode() {
    for (const auto &[path, text] : sources)
      for (auto [model, offset] : findForeignCode(text))
        diagnostics.add({hpc::placeAt(path, text, offset), Severity::Remark, "passed-through",
                         "this file's " + model.str() +
                             " code is left as it is, and needs its own compiler support or "
                             "library whatever HPCM_DEVICE is"});
  }

  Error readSource(StringRef path) {
    if (sources.contains(path.str()))
      return Error::success();
    return readText(tree.root + "/" + path).moveInto(sources[path.str()]);
  }

  Error buildModule() {
    for (const TreeFile &file : tree.files) {
      if (file.kind == FileKind::TooLarge)
        diagnostics.add({{file.path},
                         Severity::Blocker,
                         "file-too-large",
                         "this file is copied as it is, because it is larger than " +
                             std::to_string(maxSourceBytes >> 20) +
                             " MiB; split it, or migrate a folder without it"});
      if (file.kind == FileKind::Source)
        if (Error error = readSource(file.path))
          return error;
    }
    if (Error error = options.moduleFile.empty() ? parse() : session.read(options.moduleFile))
      return error;

    for (hpc::UnitOp unit : session.module().getOps<hpc::UnitOp>()) {
      for (hpc::ProblemOp problem : unit.getOps<hpc::ProblemOp>())
        diagnostics.add({hpc::placeOf(problem.getLoc()), severityOf(problem), problem.getId().str(),
                         problem.getMessage().str()});
      // An included file is a source whatever its name.
      for (hpc::FileOp file : unit.getOps<hpc::FileOp>()) {
        if (!tree.find(file.getPath()) && !options.moduleFile.empty())
          return createStringError(options.moduleFile + ": '" + file.getPath() +
                                   "' is not a file of " + options.source);
        if (Error error = readSource(file.getPath()))
          return error;
      }
    }
    return Error::success();
  }

  Error parse() {
    auto commands = findCompileCommands(
        tree, {options.databaseFolder, options.flags, options.buildOptions, options.prefix},
        diagnostics);
    if (!commands)
      return commands.takeError();
    std::erase_if(*commands, [&](const CompileCommand &command) {
      return tree.find(command.file.substr(tree.root.size() + 1))->kind == FileKind::TooLarge;
    });
    Expected<HeaderFolders> headers = headersUnder(options.prefix);
    if (!headers)
      return headers.takeError();
    ParsedTree parsed(tree, sources, std::move(*headers));
    if (SmallString<128> folder;
        servesOwnBuild() && !sys::fs::real_path(options.databaseFolder, folder))
      parsed.generatedFolder = folder.str();
    return parseTree(parsed, *commands, options, session);
  }

  /// The master copy's own build will compile the migrated sources, and needs nothing else.
  bool servesOwnBuild() const { return options.isPreBuild && !options.databaseFolder.empty(); }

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
    if (Error error = session.runPasses())
      return error;
    checkForDevices();
    remarkOnForeignCode();
    Expected<RewrittenSources> rewritten =
        rewriteSources(session.module(), sources,
                       {severityOn("cpu"), options.isPreBuild ? tree.root : ""}, diagnostics);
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
    contents["hpcm-report.json"] = renderJson(report, diagnostics);
    return writeTree(tree, contents, options.output);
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

  const MigrateOptions &options;
  SourceTree tree;
  FileContents sources;
  Session session;
  Diagnostics diagnostics;
  Report report;
};

} // namespace

Expected<Outcome> migrate(const MigrateOptions &options) {
  Expected<SourceTree> tree = scanTree(options.source, options.output);
  if (!tree)
    return tree.takeError();
  if (!options.output.empty())
    if (Error error = checkOutputFolder(options.source, options.output))
      return error;
  if (none_of(tree->files, [](const TreeFile &file) {
        return file.kind == FileKind::Source || file.kind == FileKind::TooLarge;
      }))
    return createStringError(options.source + ": it holds no C, C++ or CUDA source");
  return Migration(options, std::move(*tree)).run();
}

} // namespace hpcm
