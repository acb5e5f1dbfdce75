#ifndef HPCM_LIB_DRIVER_FINDBUGS_H
#define HPCM_LIB_DRIVER_FINDBUGS_H

#include "Session.h"

namespace hpcm {

/// Checks the units that `simulation::saveUnit` gave, in a worker. The result is for `addFindings`.
llvm::Expected<std::string> findBugsIn(llvm::ArrayRef<llvm::StringRef> units, Session &session);

/// Adds those that no comment suppresses; or, for an error, says that the checks did not finish.
void addFindings(llvm::Expected<std::string> found, const FileContents &sources,
                 Diagnostics &diagnostics);

} // namespace hpcm

#endif
