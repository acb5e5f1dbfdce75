#ifndef HPCM_CHECKS_CHECKS_H
#define HPCM_CHECKS_CHECKS_H

#include "hpcm/Project/Project.h"
#include "hpcm/Simulation/Program.h"

/// The bugs of the original program, which docs/checks.md lists.
namespace hpcm {

/// Checks every function and kernel that uses the API. The same finding may come more than once.
std::vector<Diagnostic> findBugs(simulation::Program &program);

/// Whether an `hpcm-ignore` comment covers the finding, at its place or at one of its notes.
bool isSuppressed(const Diagnostic &finding, const FileContents &sources);

} // namespace hpcm

#endif
