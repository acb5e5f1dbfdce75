/* Compiling this is the test: the header suits old dialects, and handles are constants. */
#include <hpcm/mpi-ext.h>
#include <hpcm/optimize.h>

#if HPCM_VERSION < 3 || !HPCMX_CUDA_AWARE_SUPPORT
#error "the preprocessor cannot read these constants"
#endif

static HPCM_Comm comm = HPCM_COMM_WORLD;
static HPCM_Request request = 0;

int hpcm_header_test(HPCM_Datatype type) {
  HPCM_Status status;
  switch (type) {
  case HPCM_INT:
  case HPCM_DOUBLE:
    return HPCM_Barrier(comm);
  default:
    return HPCM_Wait(&request, &status) + status.HPCM_SOURCE;
  }
}

int hpcm_header_test_halves(int kept) {
  if (HPCM_Starting())
    (void)HPCM_START(HPCM_Wait_deferred(&request, HPCM_UNREAD(HPCM_STATUS_IGNORE)));
  HPCM_KEEP(kept);
  return HPCM_Pause_outer() || HPCM_Pause() ? 0 : HPCM_FINISH(kept);
}
