#include "hpcm/Frontend/Frontend.h"

#include "Configuration.h"
#include "ErrorCollector.h"
#include "KernelCasts.h"
#include "PreprocessedUnit.h"
#include "PreprocessorWatcher.h"
#include "SourceFiles.h"
#include "UnitLowering.h"
#include "hpcm/Dialect/Anchors.h"
#include "hpcm/Tokens/CxxBindings.h"

#include "clang/AST/ASTConsumer.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendAction.h"
#include "clang/Tooling/Tooling.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

using namespace clang;

namespace hpcm {
namespace frontend {
namespace {

class LoweringConsumer : public ASTConsumer {
public:
  explicit LoweringConsumer(UnitBuilder &unit) : unit(unit) {}

  bool HandleTopLevelDecl(DeclGroupRef group) override {
    auto *function = dyn_cast<FunctionDecl>(*group.begin());
    if (function && function->getIdentifier() && function->getName() == "hpcmConfigureLaunch")
      function->getASTContext().setcudaConfigureCallDecl(function);
    return true;
  }

  void HandleTranslationUnit(ASTContext &ast) override {
    UnitLowering(unit, ast).run();
    if (unit.map.workspace.kernelsOnly)
      noteKernelCasts(unit, ast);
  }

private:
  UnitBuilder &unit;
};

/// Turns on CUDA's tokens within `chevrons.h`, and nowhere else.
class ChevronLexing : public PPCallbacks {
public:
  explicit ChevronLexing(CompilerInstance &compiler) : compiler(compiler) {}

  void LexedFileChanged(FileID file, LexedFileChangeReason, SrcMgr::CharacteristicKind, FileID,
                        SourceLocation) override {
    OptionalFileEntryRef entry = compiler.getSourceManager().getFileEntryRefForID(file);
    compiler.getLangOpts().CUDA = entry && entry->getName().ends_with("hpcm-legacy/chevrons.h");
  }

private:
  CompilerInstance &compiler;
};

struct Parse {
  Workspace &workspace;
  hpc::UnitOp unit;

  bool mentionsArchitecture = false;
};

class LoweringAction : public ASTFrontendAction {
public:
  LoweringAction(Parse &parse, ErrorCollector &errors) : parse(parse), errors(errors) {}

  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &compiler, StringRef) override {
    map.emplace(parse.workspace, compiler.getSourceManager(), compiler.getLangOpts(),
                *parse.unit.getContext());
    builder.emplace(parse.unit, *map);
    errors.attach(&*builder);
    auto callbacks = std::make_unique<PreprocessorWatcher>(*builder, compiler.getPreprocessor());
    watcher = callbacks.get();
    compiler.getPreprocessor().addPPCallbacks(std::move(callbacks));
    compiler.getPreprocessor().addPPCallbacks(std::make_unique<ChevronLexing>(compiler));
    return std::make_unique<LoweringConsumer>(*builder);
  }

  void EndSourceFileAction() override {
    parse.mentionsArchitecture = watcher->finish();
    if (parse.workspace.isOptimized())
      noteConfiguration(*builder, getCompilerInstance().getPreprocessor());
    errors.attach(nullptr);
  }

private:
  Parse &parse;
  ErrorCollector &errors;
  std::optional<SourceMap> map;
  std::optional<UnitBuilder> builder;
  PreprocessorWatcher *watcher = nullptr;
};

hpc::UnitOp appendUnit(mlir::ModuleOp module, StringRef file, std::optional<hpc::Side> side) {
  auto builder = mlir::OpBuilder::atBlockEnd(module.getBody());
  mlir::MLIRContext *context = module.getContext();
  auto location = hpc::TextLoc::get(context, builder.getStringAttr(file), 1, 1, {}, {}, 0, {});
  auto unit = hpc::UnitOp::create(builder, location, file,
                                  side ? hpc::SideAttr::get(context, *side) : hpc::SideAttr());
  unit.getRegion().emplaceBlock();
  return unit;
}

void run(Parse &parse, StringRef directory, StringRef file, ArrayRef<std::string> flags) {
  std::vector<std::string> line = {HPCM_CLANG, "-fsyntax-only", "-fno-caret-diagnostics"};
  line.insert(line.end(), {"-resource-dir", HPCM_CLANG_RESOURCE_DIR});
  line.insert(line.end(), {"-DHPCM_ANNOTATE", "-isystem", parse.workspace.headers.runtime});
  // A corrected typo would be a guess.
  line.insert(line.end(), {"-fno-spell-checking", "-ferror-limit=0", "-fbracket-depth=1024"});
  // This also turns off the errors that older compilers let pass, as legacy code expects.
  line.insert(line.end(), {"-Wno-everything", "-Wimplicit-function-declaration",
                           "-Wno-error=implicit-function-declaration"});
  llvm::append_range(line, flags);
  line.push_back(file.str());

  IntrusiveRefCntPtr<llvm::vfs::FileSystem> disk = createSourceFiles(parse.workspace);
  // A build folder may not exist yet; then no relative path in the flags can matter.
  std::ignore = disk->setCurrentWorkingDirectory(directory);
  auto files = llvm::makeIntrusiveRefCnt<FileManager>(FileSystemOptions(), disk);
  ErrorCollector errors(parse.unit);
  tooling::ToolInvocation invocation(line, std::make_unique<LoweringAction>(parse, errors),
                                     files.get());
  invocation.setDiagnosticConsumer(&errors);
  invocation.run();
  hpc::recordAsOriginal(parse.unit);
}

void lowerSides(Workspace &workspace, const CompileCommand &command, mlir::ModuleOp module) {
  bool isCuda = command.language == Language::Cuda;
  std::vector<std::string> flags = {"-DHPCM_NO_CALL_SITES", "-DHPCM_DEVICE_CPU", "-isystem",
                                    workspace.headers.legacy,
                                    command.language == Language::C ? "-xc" : "-xc++"};
  flags.insert(flags.end(), {"-isystem", workspace.headers.runtime + "/hpcm/libraries"});
  if (isCuda)
    flags.insert(flags.end(), {"-include", workspace.headers.legacy + "/hpcm-legacy/nvcc.h"});
  if (workspace.tree->usesCxxBindings)
    flags.emplace_back("-DHPCM_LEGACY_CXX_BINDINGS");
  llvm::append_range(flags, command.flags);
  StringRef name = command.file;
  name.consume_front(workspace.root + "/");

  Parse host{workspace, appendUnit(module, name, {})};
  run(host, command.directory, command.file, flags);
  if (!isCuda || !host.mentionsArchitecture)
    return;
  host.unit.setSide(hpc::Side::host);
  hpc::recordAsOriginal(host.unit);
  Parse device{workspace, appendUnit(module, name, hpc::Side::device)};
  // What cpu and hip define, and the oldest architecture that current toolkits compile for.
  flags.emplace_back("-D__CUDA_ARCH__=750");
  run(device, command.directory, command.file, flags);
}

} // namespace
} // namespace frontend

ParsedTree::ParsedTree(const SourceTree &files, const FileContents &sources, HeaderFolders headers)
    : files(files), sources(sources), headers(std::move(headers)), textures(sources),
      usesCxxBindings(hpcm::usesCxxBindings(sources)) {}

std::string ParsedTree::sharedFacts() const {
  return llvm::join_items("\n", files.root, headers.runtime, llvm::join(files.templated, "/"),
                          textures.describe(), usesCxxBindings ? "bindings" : "", generatedFolder,
                          isOptimized ? "optimized" : "", hasCheckpoints ? "checkpoints" : "");
}

std::set<std::string> lowerCommand(const ParsedTree &tree, const CompileCommand &command,
                                   mlir::ModuleOp module) {
  frontend::Workspace workspace{tree.files.root, tree.headers, &tree};
  frontend::lowerSides(workspace, command, module);
  return std::move(workspace.pathsAskedFor);
}

void addFailedUnit(StringRef file, StringRef id, StringRef message, mlir::ModuleOp module) {
  hpc::UnitOp unit = frontend::appendUnit(module, file, {});
  unit.setIncomplete(true);
  auto builder = mlir::OpBuilder::atBlockEnd(unit.getBody());
  hpc::ProblemOp::create(builder, unit.getLoc(), id, message);
  hpc::recordAsOriginal(unit);
}

void lowerKernels(StringRef path, StringRef text, ArrayRef<std::string> flags,
                  const HeaderFolders &headers, mlir::ModuleOp module) {
  frontend::PreprocessedUnit unit(text);
  StringRef name = llvm::sys::path::filename(path);
  frontend::Workspace workspace{llvm::sys::path::parent_path(path).str(), headers};
  workspace.patched[name.str()] = {hpc::checksumOf(text), {}, unit.parsable};

  std::vector<std::string> line = {"-xc++", "-D__HPCMCC__"};
  for (size_t index = 0; index < flags.size(); ++index) {
    // What the program's own forced includes hold is in the unit already.
    if (flags[index] == "-include")
      ++index;
    else
      line.push_back(flags[index]);
  }
  for (const std::string &header : unit.forcedIncludes)
    line.insert(line.end(), {"-include", header});
  frontend::Parse parse{workspace, frontend::appendUnit(module, name, {})};
  frontend::run(parse, ".", path, line);
}

} // namespace hpcm
