#ifndef HPCM_FRONTEND_FRONTEND_H
#define HPCM_FRONTEND_FRONTEND_H

#include "hpcm/Dialect/Ops.h"
#include "hpcm/Project/Project.h"
#include "hpcm/Tokens/TextureReferences.h"

/// Turns source files into `hpc.unit` ops. All that it finds, errors included, is in those ops.
namespace hpcm {

/// The headers that sources are parsed against.
struct HeaderFolders {
  /// Holds `hpcm/mpi.h` and the runtime's other headers.
  std::string runtime;
  /// Holds our `mpi.h`, `cuda_runtime.h` and so on.
  std::string legacy;
};

/// A tree, and what every parse of it must know.
struct ParsedTree {
  ParsedTree(const SourceTree &files, const FileContents &sources, HeaderFolders headers);

  /// All that a parse depends on, apart from its command and the paths that it asks for.
  std::string sharedFacts() const;

  const SourceTree &files;
  const FileContents &sources;
  HeaderFolders headers;
  TextureReferences textures;
  bool usesCxxBindings;
  /// A build folder whose files will be compiled with MPI's and CUDA's names at hand.
  std::string generatedFolder;
  /// The units also get what the optimizations need to know.
  bool isOptimized = false;
  /// And what checkpoints need besides that.
  bool hasCheckpoints = false;
};

/// Appends to `module` the units of a command. Returns each path that it read or looked for.
std::set<std::string> lowerCommand(const ParsedTree &tree, const CompileCommand &command,
                                   mlir::ModuleOp module);

/// Appends to `module` a unit for a file that could not be lowered at all.
void addFailedUnit(llvm::StringRef file, llvm::StringRef id, llvm::StringRef message,
                   mlir::ModuleOp module);

/// Appends to `module` a unit with the kernels of a migrated CUDA file, and all that they reach.
/// `text` is what the host compiler's `-E -dI` wrote to `path` for the `cpu` device.
void lowerKernels(llvm::StringRef path, llvm::StringRef text, llvm::ArrayRef<std::string> flags,
                  const HeaderFolders &headers, mlir::ModuleOp module);

} // namespace hpcm

#endif
