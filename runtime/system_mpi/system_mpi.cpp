// libhpcm_mpi: the little that a program on the system's MPI needs of us. It includes no mpi.h, so
// one build serves every MPI.
#include "bootstrap/wire.h"
#include "checkpoint/protocol.h"

#include <hpcm/call_site.h>

#include <cstdio>
#include <cstdlib>
#include <string_view>

extern "C" HPCM_EXPORT const char hpcm_object_needs_comm_mpi = 0;

namespace {

// The system's MPI knows nothing of hpcm-run, so each rank would run alone as rank 0 of 1.
[[gnu::constructor]] void refuseOurLauncher() {
  // Nor can we tell whether its messages are in flight.
  if (std::getenv(hpcm::checkpoint::socketVariable)) {
    std::fputs("hpcm: error: this program was built with HPCM_COMM=mpi, which has no checkpoints; "
               "build it with HPCM_COMM=ucx\n",
               stderr);
    std::_Exit(1);
  }
  const char *ranks = std::getenv(hpcm::bootstrap::sizeVariable);
  if (!ranks || std::string_view(ranks) == "1")
    return;
  std::fputs("hpcm: error: this program was built with HPCM_COMM=mpi; start it with that MPI's "
             "mpirun, not with hpcm-run\n",
             stderr);
  std::_Exit(1);
}

} // namespace
