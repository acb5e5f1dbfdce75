#ifndef HPCM_LIB_FRONTEND_SOURCEFILES_H
#define HPCM_LIB_FRONTEND_SOURCEFILES_H

#include "SourceMap.h"

#include "llvm/Support/VirtualFileSystem.h"

namespace hpcm::frontend {

/// The disk as Clang sees it: with the tree's files in the form that it can parse. It adds those
/// forms to the workspace as they are read, and every path that is asked for.
llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> createSourceFiles(Workspace &workspace);

} // namespace hpcm::frontend

#endif
