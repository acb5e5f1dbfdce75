#ifndef HPCM_LIB_PROJECT_VENDORFLAGS_H
#define HPCM_LIB_PROJECT_VENDORFLAGS_H

#include "MakefileFamily.h"

namespace hpcm {

/// Whether an absolute path is, by its name, a folder of headers or libraries of MPI or CUDA.
bool isVendorFolder(llvm::StringRef path);

/// Whether `word` is `-lNAME` or the path of a library that our runtime replaces.
bool isVendorLibrary(llvm::StringRef word);

/// How many of `words`, from the first, make one flag that only serves to find MPI or CUDA: 0 for
/// any other flag. Folders in `root` are the user's own.
size_t countVendorFlagWords(llvm::ArrayRef<llvm::StringRef> words, const MakefileFamily &family,
                            llvm::StringRef root);

} // namespace hpcm

#endif
