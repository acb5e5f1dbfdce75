#ifndef HPCM_LIB_DRIVER_PARSE_H
#define HPCM_LIB_DRIVER_PARSE_H

#include "Session.h"
#include "hpcm/Driver/Driver.h"

namespace hpcm {

/// Adds to `session` the units of each command, in their order: from the cache, or from a worker.
/// Unless the module is to be printed, they are summaries, and `diagnostics` gains the bugs that
/// the whole units show.
llvm::Error parseTree(const ParsedTree &tree, llvm::ArrayRef<CompileCommand> commands,
                      const MigrateOptions &options, Session &session, Diagnostics &diagnostics);

} // namespace hpcm

#endif
