#ifndef HPCM_FRONTEND_FRONTEND_H
#define HPCM_FRONTEND_FRONTEND_H

#include "hpcm/Dialect/Ops.h"
#include "hpcm/Project/Project.h"
#include "hpcm/Tokens/Tokens.h"

/// Turns source files into `hpc.unit` ops. All that it finds, errors included, is in those ops.
namespace hpcm {

/// The headers that sources are parsed against.
struct HeaderFolders {
  /// Holds `hpcm/mpi.h` and the runtime's other headers.
  std::string runtime;
  /// Holds our `mpi.h`, `cuda_runtime.h` and so on.
  std::string legacy;
};

/// Appends to `module` the units of each command. `sources` are the contents of the tree's sources.
void lowerTree(llvm::StringRef root, const FileContents &sources,
               llvm::ArrayRef<CompileCommand> commands, const HeaderFolders &headers,
               mlir::ModuleOp module);

/// Appends to `module` a unit with the kernels of a migrated CUDA file, and all that they reach.
/// `text` is what the host compiler's `-E -dI` wrote to `path` for the `cpu` device.
void lowerKernels(llvm::StringRef path, llvm::StringRef text, llvm::ArrayRef<std::string> flags,
                  const HeaderFolders &headers, mlir::ModuleOp module);

} // namespace hpcm

#endif
