#include "Session.h"

#include "hpcm/Dialect/Anchors.h"
#include "hpcm/Transforms/Passes.h"

#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MemoryBuffer.h"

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
  return check(passes.run(module()));
}

HeaderFolders headersUnder(StringRef prefix) {
  return {(prefix + "/include").str(), (prefix + "/share/hpcm/legacy").str()};
}

llvm::Expected<std::string> readText(const Twine &path) {
  auto buffer = llvm::MemoryBuffer::getFile(path);
  if (!buffer)
    return llvm::createStringError(path + ": cannot read it: " + buffer.getError().message());
  return (*buffer)->getBuffer().str();
}

} // namespace hpcm
