#include "ReadTree.h"

#include "FindBugs.h"
#include "Parse.h"
#include "hpcm/Dialect/Anchors.h"
#include "hpcm/Report/Report.h"
#include "hpcm/Simulation/Program.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace hpcm {
namespace {

/// The diagnostics about kernels that are wrong on some devices alone.
std::vector<std::string> devicesBrokenBy(StringRef id) {
  if (id == "inline-asm")
    return {"cpu", "hip"};
  if (id == "warp-synchronous" || id == "cuda-arch")
    return {"cpu"};
  if (id == "not-on-hip" || id == "split-warp")
    return {"hip"};
  return {};
}

} // namespace

Expected<SourceTree> scanSources(const MigrateOptions &options) {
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
  return tree;
}

Severity ReadTree::severityOn(StringRef backEnd) const {
  return is_contained(options.backEnds, backEnd) ? Severity::Blocker : Severity::Warning;
}

void ReadTree::addProblem(hpc::ProblemOp problem) {
  Diagnostic diagnostic{hpc::placeOf(problem.getLoc()), Severity::Blocker, problem.getId().str(),
                        problem.getMessage().str()};
  if (problem->hasAttr(hpc::worksOnCudaAttribute) || problem.getId() == "cuda-only")
    diagnostic.breaks = {"cpu", "hip"};
  else if (problem.getOnlyOnUcx())
    diagnostic.breaks = {"ucx"};
  if (!diagnostic.breaks.empty())
    diagnostic.severity =
        std::max(severityOn(diagnostic.breaks.front()), severityOn(diagnostic.breaks.back()));
  diagnostics.add(std::move(diagnostic));
}

Error ReadTree::readSource(StringRef path) {
  if (sources.contains(path.str()))
    return Error::success();
  return readText(tree.root + "/" + path).moveInto(sources[path.str()]);
}

Error ReadTree::read() {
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
  if (Error error = options.moduleFile.empty() ? parse() : readModule())
    return error;

  for (hpc::UnitOp unit : session.module().getOps<hpc::UnitOp>()) {
    for (hpc::ProblemOp problem : unit.getOps<hpc::ProblemOp>())
      addProblem(problem);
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

Error ReadTree::parse() {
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
  parsed.hasCheckpoints = options.checkpoint.has_value();
  parsed.isOptimized = options.optimizes || parsed.hasCheckpoints;
  if (SmallString<128> folder;
      servesOwnBuild() && !sys::fs::real_path(options.databaseFolder, folder))
    parsed.generatedFolder = folder.str();
  return parseTree(parsed, *commands, options, session, diagnostics);
}

Error ReadTree::readModule() {
  if (Error error = session.read(options.moduleFile))
    return error;
  const auto units = map_to_vector(session.module().getOps<hpc::UnitOp>(), simulation::saveUnit);
  addFindings(findBugsIn(to_vector_of<StringRef>(units), session), sources, diagnostics);
  return Error::success();
}

bool ReadTree::isWhollyChecked() {
  return none_of(session.module().getOps<hpc::UnitOp>(),
                 [](hpc::UnitOp unit) { return unit.getIncomplete(); }) &&
         none_of(diagnostics.all(), [](const Diagnostic &each) {
           return is_contained({"check-incomplete", "file-too-large", "source-outside-tree"},
                               each.id);
         });
}

void ReadTree::completeDiagnostics() {
  constexpr size_t longestLine = 400;
  // They are in the order of their places.
  StringRef file, line, rest;
  unsigned number = 0;
  for (Diagnostic &diagnostic : diagnostics.all()) {
    if (diagnostic.breaks.empty())
      diagnostic.breaks = devicesBrokenBy(diagnostic.id);
    auto source = sources.find(diagnostic.place.file);
    if (source == sources.end() || !diagnostic.place.line)
      continue;
    if (std::exchange(file, source->first) != source->first)
      std::tie(rest, number) = std::pair(StringRef(source->second), 0);
    for (; number < diagnostic.place.line; ++number)
      std::tie(line, rest) = rest.split('\n');
    diagnostic.sourceLine = line.take_front(longestLine).rtrim();
  }
}

Error ReadTree::publishDiagnostics() {
  // Places are shown as the user would type them.
  const StringRef root = sys::fs::is_directory(options.source)
                             ? StringRef(options.source)
                             : sys::path::parent_path(options.source);
  diagnostics.print(errs(), root);
  if (options.sarifFile.empty())
    return Error::success();
  completeDiagnostics();
  return writeToOutput(options.sarifFile, [&](raw_ostream &stream) {
    stream << renderSarif(diagnostics, root, HPCM_VERSION, isWhollyChecked());
    return Error::success();
  });
}

} // namespace hpcm
