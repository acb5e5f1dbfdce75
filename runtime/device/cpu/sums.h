#pragma once

namespace hpcm::cpu {

// Adds what the launch that has just ended deferred, in the order of the parts of its grid.
void addDeferredSums();

} // namespace hpcm::cpu
