#ifndef HPCM_LIB_DRIVER_WORKERS_H
#define HPCM_LIB_DRIVER_WORKERS_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"

namespace hpcm {

/// Runs `job` for each index below `count`, each in a process of its own and `parallel` at once, so
/// that a crash or a runaway ends only that job. `finished` runs in this process, and gets the
/// job's result or why there is none. Fails if no process can be started.
llvm::Error runInWorkers(size_t count, unsigned parallel,
                         llvm::function_ref<llvm::Expected<std::string>(size_t)> job,
                         llvm::function_ref<void(size_t, llvm::Expected<std::string>)> finished);

} // namespace hpcm

#endif
