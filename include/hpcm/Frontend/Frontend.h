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

/// A migrated CUDA file, as the host compiler's `-E -dI` wrote it for the `cpu` device.
struct PreprocessedUnit {
  explicit PreprocessedUnit(llvm::StringRef output);

  /// What the host compiler can compile: the output without its `#include` lines.
  std::string compilable;
  /// What Clang can parse, with the program's own code at the same offsets. System headers are
  /// included anew, since what they expand to under one compiler is not valid under another.
  std::string parsable;
  /// System headers that were included from the command line.
  std::vector<std::string> forcedIncludes;
};

/// Appends to `module` a unit with the kernels of `unit` and all that they reach.
void lowerKernels(llvm::StringRef path, const PreprocessedUnit &unit,
                  llvm::ArrayRef<std::string> flags, const HeaderFolders &headers,
                  mlir::ModuleOp module);

} // namespace hpcm

#endif
