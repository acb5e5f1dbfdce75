#ifndef HPCM_COMM_CLOCK_H
#define HPCM_COMM_CLOCK_H

#include <atomic>

namespace hpcm::comm {

/// What HPCM_Wtime adds to the machine's clock, so that a resumed run goes on from the saved time.
inline std::atomic<double> clockShift = 0;

} // namespace hpcm::comm

#endif
