#ifndef HPCM_LIB_CHECKS_WATCHERS_H
#define HPCM_LIB_CHECKS_WATCHERS_H

#include "hpcm/Dialect/Anchors.h"
#include "hpcm/Simulation/Simulation.h"

#include "llvm/Support/FormatVariadic.h"

namespace hpcm::simulation {

/// These watch one rank. Each is in the file of its name.
std::unique_ptr<Watcher> watchArguments(Rank &rank);
std::unique_ptr<Watcher> watchBufferInFlight(Rank &rank);
std::unique_ptr<Watcher> watchBufferOverrun(Rank &rank);
std::unique_ptr<Watcher> watchDeviceBufferBusy(Rank &rank);
std::unique_ptr<Watcher> watchDevicePointer(Rank &rank);
std::unique_ptr<Watcher> watchMisplacedCall(Rank &rank);
std::unique_ptr<Watcher> watchRequestLeak(Rank &rank);
std::unique_ptr<Watcher> watchThreadLevel(Rank &rank);
std::unique_ptr<Watcher> watchTypeMismatch(Rank &rank);

/// These compare the ranks of a job.
std::vector<Finding> compareCollectives(const std::deque<Trace> &traces);
std::vector<Finding> matchMessages(const std::deque<Trace> &traces);

std::vector<Diagnostic> findDivergentBarriers(Program &program);

// Wording.cpp
/// The innermost place of `site` that is in the tree.
Place placeOf(const Site &site);
Note noteAt(const Site &site, const llvm::Twine &message);
/// Such as "'halo'", or "the buffer" for an allocation.
std::string describe(const Object &object);
/// Where it is declared or allocated; empty if that is not known.
std::vector<Note> originOf(const Object &object);
/// Such as "4 MPI_INT".
std::string describe(const Signature &signature);
/// The name of the function that a call op calls.
std::string calleeOf(mlir::Operation *call);

// Signatures.cpp
/// Whether data that is sent as one cannot be received as the other.
bool haveDifferentTypes(const Signature &first, const Signature &second);
std::optional<int64_t> bytesOf(const Signature &signature);
/// For the parts of a collective, which must be of one length too.
bool differ(const Signature &first, const Signature &second);

} // namespace hpcm::simulation

#endif
