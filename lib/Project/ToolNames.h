#ifndef HPCM_LIB_PROJECT_TOOLNAMES_H
#define HPCM_LIB_PROJECT_TOOLNAMES_H

#include "llvm/ADT/StringRef.h"

#include <optional>

namespace hpcm {

/// A command of the build that we know by its name.
struct Tool {
  enum class Role { CCompiler, CxxCompiler, CudaCompiler, Launcher };
  enum class Origin {
    /// gcc, clang++ and the like.
    Plain,
    /// Comes with MPI or CUDA.
    Vendor,
    Ours,
  };
  Role role;
  Origin origin;

  /// The command of ours that stands in for it.
  llvm::StringRef replacement() const;
};

/// `command` without the folder or the reference that leads to it.
llvm::StringRef toolName(llvm::StringRef command);

/// Knows `command` by its name, with any version or flavour: /opt/bin/mpicc.mpich.
std::optional<Tool> findTool(llvm::StringRef command);

/// Whether `command` only runs the command that follows it, as ccache and time do.
bool isCommandPrefix(llvm::StringRef command);

} // namespace hpcm

#endif
