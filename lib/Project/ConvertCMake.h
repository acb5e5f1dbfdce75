#ifndef HPCM_LIB_PROJECT_CONVERTCMAKE_H
#define HPCM_LIB_PROJECT_CONVERTCMAKE_H

#include "FolderFacts.h"

namespace hpcm {

/// The CMake files that need a change, converted to find our package in place of MPI and CUDA.
FileContents convertCMakeFiles(const SourceTree &tree, const FolderFactsMap &folders,
                               Diagnostics &diagnostics);

} // namespace hpcm

#endif
