#pragma once

#include "wrapper/process.h"

#include <set>

namespace hpcm::wrapper {

/// The numbers of the architectures that a text names: 35 for sm_35, compute_35 or lto_35.
std::set<int> architecturesIn(std::string_view text);

/// nvcc's target options, with those that name an architecture which it has dropped replaced by
/// code and PTX for the next one that it has.
Words withLiveTargets(const Words &targets, const std::set<int> &supported);

} // namespace hpcm::wrapper
