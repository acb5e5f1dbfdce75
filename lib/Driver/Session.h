#ifndef HPCM_LIB_DRIVER_SESSION_H
#define HPCM_LIB_DRIVER_SESSION_H

#include "hpcm/Frontend/Frontend.h"

namespace hpcm {

/// A module, and the MLIR state around it. MLIR's failures come back as errors.
class Session {
public:
  Session();

  /// Replaces the module with a printed one.
  llvm::Error read(llvm::StringRef path);
  llvm::Error verify();
  llvm::Error runPasses();
  llvm::Error optimize();
  llvm::Error summarize();

  std::string toBytecode();
  /// Adds the units that another session's `toBytecode` gave.
  llvm::Error appendBytecode(llvm::StringRef bytes);

  mlir::ModuleOp module() { return *owned; }

private:
  llvm::Error check(llvm::LogicalResult result);

  mlir::MLIRContext context{mlir::MLIRContext::Threading::DISABLED};
  mlir::OwningOpRef<mlir::ModuleOp> owned;
  std::string firstError;
};

llvm::Expected<HeaderFolders> headersUnder(llvm::StringRef prefix);
llvm::Expected<std::string> readText(const llvm::Twine &path);

} // namespace hpcm

#endif
