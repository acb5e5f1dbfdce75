#include "Session.h"

#include "hpcm/Dialect/Anchors.h"
#include "hpcm/Transforms/Passes.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Bytecode/BytecodeWriter.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

using namespace mlir;

namespace hpcm {

Session::Session() {
  context.loadDialect<hpc::HpcDialect>();
  context.getDiagEngine().registerHandler([this](mlir::Diagnostic &diagnostic) {
    Place place = hpc::placeOf(diagnostic.getLocation());
    if (firstError.empty())
      firstError =
          llvm::formatv("{0}:{1}:{2}: {3}", place.file, place.line, place.column, diagnostic.str());
  });
  owned = ModuleOp::create(UnknownLoc::get(&context));
}

llvm::Error Session::check(LogicalResult result) {
  return succeeded(result) ? llvm::Error::success() : llvm::createStringError(firstError);
}

llvm::Error Session::read(StringRef path) {
  llvm::Expected<std::string> text = readText(path);
  if (!text)
    return text.takeError();
  owned = parseSourceString<ModuleOp>(*text, ParserConfig(&context), path);
  return check(success(bool(owned)));
}

llvm::Error Session::verify() { return check(mlir::verify(module())); }

llvm::Error Session::runPasses() {
  PassManager passes(&context);
  passes.addPass(createChooseCpuFormsPass());
  passes.enableVerifier(false);
  return check(passes.run(module()));
}

llvm::Error Session::optimize() {
  PassManager passes(&context);
  passes.addPass(createUnstagePass());
  passes.addPass(createHoistCopyPass());
  passes.addPass(createOverlapPass());
  passes.enableVerifier(false);
  return check(passes.run(module()));
}

llvm::Error Session::summarize() {
  PassManager passes(&context);
  passes.addPass(createSummarizePass());
  return check(passes.run(module()));
}

std::string Session::toBytecode() {
  std::string bytes;
  llvm::raw_string_ostream stream(bytes);
  std::ignore = writeBytecodeToFile(module(), stream);
  return bytes;
}

llvm::Error Session::appendBytecode(StringRef bytes) {
  Block read;
  // The writer has verified it.
  ParserConfig config(&context, /*verifyAfterParse=*/false);
  if (llvm::Error error =
          check(readBytecodeFile(llvm::MemoryBufferRef(bytes, "units"), &read, config)))
    return error;
  auto &units = module().getBody()->getOperations();
  units.splice(units.end(), cast<ModuleOp>(read.front()).getBody()->getOperations());
  return llvm::Error::success();
}

llvm::Expected<HeaderFolders> headersUnder(StringRef prefix) {
  // The Frontend tells our headers from others by their real paths.
  SmallString<128> runtime, legacy;
  for (auto [path, folder] :
       {std::pair(&runtime, "/include/hpcm"), {&legacy, "/share/hpcm/legacy"}})
    if (std::error_code error = llvm::sys::fs::real_path(prefix + folder, *path))
      return llvm::createStringError(prefix + folder +
                                     ": the installation is incomplete: " + error.message());
  return HeaderFolders{llvm::sys::path::parent_path(runtime).str(), legacy.str().str()};
}

llvm::Expected<std::string> readText(const Twine &path) {
  auto buffer = llvm::MemoryBuffer::getFile(path);
  if (!buffer)
    return llvm::createStringError(path + ": cannot read it: " + buffer.getError().message());
  return (*buffer)->getBuffer().str();
}

} // namespace hpcm
